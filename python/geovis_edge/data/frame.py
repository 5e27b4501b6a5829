"""What a camera saw at one moment."""

from collections.abc import Sequence
from typing import Any

import msgspec
from numpy.typing import ArrayLike, NDArray

Id = int | str
Ids = Sequence[Id | None] | NDArray[Any]


class Frame(msgspec.Struct, eq=False):
    """Tracked people and objects at one time. A stream checks the values when it takes them."""

    time: float
    """Seconds, from any origin."""
    keypoints: ArrayLike | None = None
    """(people, joints, 2 or 3): x and y in pixels, then confidence. NaN is missing."""
    person_ids: Ids | None = None
    """A track id for each person. None and -1 mean "not yet tracked"."""
    boxes: ArrayLike | None = None
    """(objects, 4): x1, y1, x2, y2 in pixels."""
    object_ids: Ids | None = None
    object_names: Sequence[str | None] | None = None
    person_appearance: ArrayLike | None = None
    """(people, width) feature vectors. A row of NaN is missing."""
    object_appearance: ArrayLike | None = None
