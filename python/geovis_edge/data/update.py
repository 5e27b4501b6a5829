"""What a stream answers to a frame."""

import msgspec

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
