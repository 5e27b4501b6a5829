"""What a stream answers to a frame."""

import msgspec
import numpy as np
from numpy.typing import NDArray

from geovis_edge.data.frame import Id
from geovis_edge.data.timeline import Segment
from geovis_edge.errors import InputError


class Guess(msgspec.Struct, frozen=True, gc=False):
    """The newest guess for one entity. `label` is None until the model has had a step on it."""

    label: str | None
    confidence: float
    target: Id | None = None
    next_label: str | None = None


class Update(msgspec.Struct, frozen=True, gc=False):
    """The state of a stream after a push."""

    time: float
    """Of the newest frame."""
    people: dict[Id, Guess]
    objects: dict[Id, Guess]
    started: list[Segment]
    """Final and backdated; `end` is None."""
    ended: list[Segment]
    labels: tuple[str, ...] = ()
    """All that the model can say of a person."""
    settled: float | None = None
    """Each start and end of a person's segment before this time has been told."""


class ByCamera(dict[int, list[Segment]]):
    """Holds only the cameras that have segments. Any other gives an empty list."""

    def __missing__(self, camera: int) -> list[Segment]:
        return []


class News(msgspec.Struct, frozen=True, eq=False):
    """What one step of many cameras brought, by each camera's place in the call."""

    started: ByCamera
    ended: ByCamera
    refused: dict[int, InputError]
    """These cameras are as they were. The others have stepped."""
    problems: dict[int, str | None]
    """Each `Stream.problem` that changed."""
    settled: list[float]
    """As `Update.settled`, for every camera."""


class BatchUpdate(News, frozen=True, eq=False):
    """The news of a batch, with the newest guess for each slot as (cameras, slots) arrays."""

    labels: NDArray[np.int32]
    """An index into the card's `person_labels`, or -1."""
    confidences: NDArray[np.float32]
    targets: NDArray[np.object_]
    """An object's id, a zone's name, or None."""
    object_labels: NDArray[np.int32]
    """An index into the card's `object_labels`, or -1. No slots unless asked for."""
    object_confidences: NDArray[np.float32]
