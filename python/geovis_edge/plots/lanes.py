"""A timeline laid out as bars, for a terminal or a picture. Needs no extra."""

import math
from dataclasses import dataclass
from datetime import datetime, timezone

from geovis_edge.data.timeline import Entity, Segment, Timeline
from geovis_edge.plots.colours import label_colours

_DAY = 86_400
_UNIX_TIMES = range(10**9, 10**10)


@dataclass(frozen=True)
class Clock:
    """The stretch of time that is shown."""

    start: float
    end: float

    @property
    def origin(self) -> int:
        """What is taken off each time, so that Unix times stay short."""
        return math.floor(self.start) if abs(self.start) > _DAY else 0

    def caption(self) -> str:
        """Say what the times mean."""
        if self.origin in _UNIX_TIMES:
            moment = datetime.fromtimestamp(self.origin, timezone.utc)
            return f"seconds from {moment:%Y-%m-%d %H:%M:%S} UTC"
        return f"seconds from {self.origin}" if self.origin else "seconds"

    def span(self, segment: Segment) -> tuple[float, float]:
        """A segment's start and end from the origin. An open one lasts to the clock's end."""
        end = self.end if segment.end is None else segment.end
        return segment.start - self.origin, end - self.origin


@dataclass(frozen=True)
class Lane:
    """One person or object."""

    name: str
    segments: list[Segment]
    truth: list[Segment]


@dataclass(frozen=True)
class Lanes:
    """People, then objects, each in order of appearance."""

    shown: list[Lane]
    left_out: int
    clock: Clock
    colours: dict[str, str]


def lay_out(timeline: Timeline, truth: Timeline | None, most: int, objects: bool) -> Lanes:
    """Make at most `most` lanes: people before objects, and those with most labelled time first."""
    found, true = timeline.by_entity(), (truth or Timeline()).by_entity()
    keys = [key for key in true | found if objects or key[0] == "person"]
    segments = {key: true.get(key, []) + found.get(key, []) for key in keys}
    every = [segment for own in segments.values() for segment in own]
    start = min((s.start for s in every), default=0.0)
    end = max((s.start if s.end is None else s.end for s in every), default=start)
    clock = Clock(start, end if end > start else start + 1)

    def importance(key: tuple[Entity, str]) -> tuple[bool, float]:
        return key[0] == "person", sum(b - a for a, b in map(clock.span, segments[key]))

    kept = sorted(keys, key=importance, reverse=True)[:most]
    kept.sort(key=lambda key: (key[0] != "person", segments[key][0].start, key[1]))
    # People's labels come first, so they keep their colours whether objects are shown or not.
    colours = label_colours(
        (s.label for s in every if s.entity == "person"),
        (s.label for s in every if s.entity == "object"),
    )
    shown = [Lane(" ".join(key), found.get(key, []), true.get(key, [])) for key in kept]
    return Lanes(shown, len(keys) - len(kept), clock, colours)
