"""What a camera saw at one moment."""

import reprlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from geovis_edge.data.detectors import supervision_fields, ultralytics_fields
from geovis_edge.errors import InputError

Id = int | str
Ids = Sequence[Id | None] | NDArray[Any]


def is_tracked(id: Id | None) -> bool:
    """None and -1 mean "not yet tracked", as does DeepStream's -1 without a sign."""
    return id not in (None, -1, "-1", 2**64 - 1, "18446744073709551615")


def as_array(values: Any, what: str, text: bool = False) -> NDArray[Any]:
    """Take lists, an array or any DLPack tensor: of numbers, unless it may hold `text`."""
    try:
        if not isinstance(values, np.ndarray) and hasattr(values, "__dlpack__"):
            return np.from_dlpack(values)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(
            f"{what} must be a tensor in the CPU's memory, of a type that numpy has, and without"
            f" gradients ({error}). In PyTorch, give tensor.detach().cpu(), and .float() for"
            " bfloat16; in CuPy, array.get()."
        ) from error
    with suppress(TypeError, ValueError):
        array = np.asarray(values)
        if text or array.dtype.kind in "fiu":
            return array
    raise InputError(f"{what} must be a regular array of numbers, but got {reprlib.repr(values)}.")


class Frame(msgspec.Struct, eq=False, gc=False):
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

    @classmethod
    def from_ultralytics(cls, *results: Any, time: float) -> "Frame":
        """Take one picture's `Results` from `model.track`: a pose model's, a detector's or both.

        Boxes of people are left out.
        """
        return cls(time, **ultralytics_fields(results))

    @classmethod
    def from_supervision(
        cls,
        detections: Any = None,
        keypoints: Any = None,
        *,
        time: float,
        person_ids: Ids | None = None,
        names: Mapping[int, str] | Sequence[str] | None = None,
    ) -> "Frame":
        """Take tracked `sv.Detections`, `sv.KeyPoints` or both.

        A skeleton takes the id of the person's box around it, unless `person_ids` are given.
        `names` name the class ids of detections that carry no `class_name`.
        """
        return cls(time, **supervision_fields(detections, keypoints, person_ids, names))
