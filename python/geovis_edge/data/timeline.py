"""Results and labels: who did what, to which target, from when to when."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, overload

import msgspec

from geovis_edge.data.frame import Id

Entity = Literal["person", "object"]


class Segment(msgspec.Struct, frozen=True, gc=False):
    """A run of one label on one target. `end` is exclusive, and None while the run is open."""

    entity: Entity
    id: Id
    start: float
    end: float | None
    label: str
    target: Id | None = None
    confidence: float | None = None
    first_id: Id | None = None
    """The id under which this person was first seen, if it was another. Files do not hold it."""


class Timeline(Sequence[Segment]):
    """Segments in order: people before objects, then by start."""

    def __init__(self, segments: Iterable[Segment] = (), labels: tuple[str, ...] = ()) -> None:
        self.labels = labels
        """All that the model could have said of a person, if a model made the timeline."""
        self._segments = sorted(segments, key=lambda s: (s.entity != "person", s.start, str(s.id)))

    @overload
    def __getitem__(self, index: int) -> Segment: ...
    @overload
    def __getitem__(self, index: slice) -> list[Segment]: ...
    def __getitem__(self, index: int | slice) -> Segment | list[Segment]:
        return self._segments[index]

    def __iter__(self) -> Iterator[Segment]:
        return iter(self._segments)

    def __len__(self) -> int:
        return len(self._segments)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Timeline) and self._segments == other._segments

    def __repr__(self) -> str:
        return f"Timeline({self._segments!r})"

    def by_entity(self) -> dict[tuple[Entity, str], list[Segment]]:
        """Each person's and object's segments, keyed by its kind and the text of its id."""
        groups: dict[tuple[Entity, str], list[Segment]] = {}
        for segment in self:
            groups.setdefault((segment.entity, str(segment.id)), []).append(segment)
        return groups
