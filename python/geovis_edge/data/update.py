"""What a stream answers to a frame."""

import msgspec

from geovis_edge.data.frame import Id
from geovis_edge.data.timeline import Segment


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
