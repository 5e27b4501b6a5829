"""Joins the pieces in which a tracker delivers a visit into one event."""

import heapq
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from math import inf

import msgspec

from geovis_edge._engine import PERSON_MEMORY, TIME_TOLERANCE
from geovis_edge.data.frame import Id
from geovis_edge.data.timeline import Segment
from geovis_edge.data.update import Update
from geovis_edge.errors import InputError

# While a tracker swaps one id for another, it may show both for this long.
_HANDOVER = 0.5
_MOST_IDS = 64


class Event(msgspec.Struct, frozen=True):
    """One visit. `end` is None while it goes on."""

    label: str
    target: Id | None
    start: float
    end: float | None
    person_ids: tuple[Id, ...] = ()
    """The ids that the visitor had, oldest first; at most the last 64."""

    @property
    def duration(self) -> float | None:
        """Seconds from start to end, gaps included."""
        return None if self.end is None else self.end - self.start


@dataclass
class _Presence:
    """An unbroken stay of one id in the picture, whatever its labels."""

    id: Id
    since: float
    until: float = inf
    has_walked: bool = False

    def seen_with(self, other: "_Presence", now: float) -> bool:
        # Looking no further ahead than a stream can gives a timeline the same events.
        until = min(self.until, other.until, now + _HANDOVER + TIME_TOLERANCE)
        return until - max(self.since, other.since) > _HANDOVER


@dataclass
class _Piece:
    """A segment with the wanted label, or a walk."""

    person: _Presence
    is_walk: bool
    target: Id | None
    start: float
    end: float = inf

    @property
    def key(self) -> tuple[bool, str]:
        """Pieces without a target are joined for each person."""
        return self.target is None, str(self.person.id if self.target is None else self.target)


@dataclass
class _Visit:
    first: _Piece
    open: list[_Piece] = field(default_factory=list)
    people: deque[_Presence] = field(default_factory=lambda: deque(maxlen=_MOST_IDS))
    ended_seconds: float = 0.0
    last_end: float = -inf
    announced: bool = False
    walked_off: bool = False

    @property
    def end(self) -> float:
        return max([self.last_end, *(piece.end for piece in self.open)])

    def add(self, piece: _Piece) -> None:
        self.open.append(piece)
        self.walked_off = False
        if not any(person is piece.person for person in self.people):
            self.people.append(piece.person)

    def seconds(self, now: float) -> float:
        """The labelled time so far. Forgets the pieces that have ended."""
        for piece in self.open:
            if piece.end < inf:
                self.ended_seconds += piece.end - piece.start
                self.last_end = max(self.last_end, piece.end)
        self.open = [piece for piece in self.open if piece.end == inf]
        return self.ended_seconds + sum(now - piece.start for piece in self.open)

    def event(self, label: str, end: float | None) -> Event:
        ids = {str(person.id): person.id for person in self.people}
        return Event(label, self.first.target, self.first.start, end, tuple(ids.values()))


class Events:
    """Turns one stream's updates into visits: "atm2 was in use for 47 s".

    People's segments with `label` on one target are joined across gaps of up to `max_gap`
    seconds and across id changes. Two ids are two visitors if they were in the picture together,
    or if the first was seen `walking` off or the second `walking` up. A visit counts once it has
    `min_duration` seconds of the label. `delay` is the recognizer's.
    """

    def __init__(
        self,
        label: str = "using",
        min_duration: float = 3.0,
        max_gap: float = 5.0,
        *,
        walking: str | None = "walking",
        delay: float = 0.8,
    ) -> None:
        if not isinstance(label, str) or not label:
            raise InputError(f'label must be a name such as "using", but got {label!r}.')
        for name, value in {
            "min_duration": min_duration,
            "max_gap": max_gap,
            "delay": delay,
        }.items():
            if not (isinstance(value, int | float) and 0 <= value < inf):
                raise InputError(f"{name} must be 0 or more seconds, but got {value!r}.")
        self.label, self.min_duration, self.max_gap = label, min_duration, max_gap
        self.walking = walking
        self.started: list[Event] = []
        """The visits that the newest push found to have lasted `min_duration`."""
        # Only when a stream forgets an absent person does it tell when they left.
        self._lag = PERSON_MEMORY + delay + _HANDOVER + 2 * TIME_TOLERANCE
        self._now = -inf
        self._present: dict[str, _Presence] = {}
        self._open: dict[str, _Piece] = {}
        self._waiting: list[tuple[float, int, _Piece]] = []
        self._arrivals = count()
        self._visits: list[_Visit] = []

    def push(self, update: Update) -> list[Event]:
        """Take the next update, and return the visits that are now over."""
        if update.time < self._now:
            raise InputError(
                f"an update at {update.time} s came after one at {self._now} s."
                " Each stream needs its own Events."
            )
        self._now = update.time
        if update.started or update.ended:
            self._note([*update.started, *update.ended])
        return self._settle(update.time - self._lag)

    def close(self) -> list[Event]:
        """End every visit; an open one at the newest update. Push `stream.close()` first."""
        for piece in self._open.values():
            piece.end = max(self._now, piece.start)
        self._open.clear()
        events = self._settle(inf)
        self._present.clear()
        self._now = -inf
        return events

    def in_timeline(self, timeline: Iterable[Segment]) -> list[Event]:
        """The visits in a finished timeline, by start. Leaves the stream's state alone."""
        segments = list(timeline)
        events = Events(self.label, self.min_duration, self.max_gap, walking=self.walking)
        events._now = max((s.start if s.end is None else s.end for s in segments), default=-inf)
        events._note(segments)
        return events.close()

    @property
    def ongoing(self) -> list[Event]:
        """The visits that `started` has given and `push` has not yet returned."""
        return [visit.event(self.label, None) for visit in self._visits if visit.announced]

    @property
    def in_use(self) -> set[Id]:
        """The targets in use now. This does not wait for `min_duration`, and bridges gaps after."""
        pieces = [piece for piece in self._open.values() if not piece.is_walk]
        pieces += [v.first for v in self._visits if v.announced and self._reaches(v, self._now)]
        return {piece.target for piece in pieces if piece.target is not None}

    def _note(self, segments: list[Segment]) -> None:
        people = (segment for segment in segments if segment.entity == "person")
        for segment in sorted(people, key=lambda s: (s.start, s.end is not None)):
            name, end = str(segment.id), inf if segment.end is None else segment.end
            person = self._present.get(name)
            if person is None or person.until < segment.start - TIME_TOLERANCE:
                person = self._present[name] = _Presence(segment.id, segment.start)
            person.until = end
            if segment.label not in (self.label, self.walking):
                continue
            piece = self._open.pop(name, None)
            if piece is not None and piece.start != segment.start:
                piece.end, piece = segment.start, None
            if piece is None:
                piece = _Piece(person, segment.label != self.label, segment.target, segment.start)
                heapq.heappush(self._waiting, (piece.start, next(self._arrivals), piece))
            piece.end = end
            if segment.end is None:
                self._open[name] = piece
        gone = [n for n, p in self._present.items() if p.until < self._now - self._lag]
        for name in gone:
            del self._present[name]

    def _settle(self, known: float) -> list[Event]:
        """Advance to `known`, before which every start and end has been told."""
        self.started = []
        over: list[Event] = []
        while self._waiting and self._waiting[0][0] <= known:
            piece = heapq.heappop(self._waiting)[2]
            over += self._advance(piece.start)
            if not piece.is_walk:
                self._visit_for(piece).add(piece)
            elif piece.end - piece.start > _HANDOVER:
                self._note_walk(piece)
        over += self._advance(known)
        return sorted(over, key=lambda event: event.start)

    def _advance(self, known: float) -> list[Event]:
        over, remaining = [], []
        for visit in self._visits:
            if visit.seconds(known) >= self.min_duration - TIME_TOLERANCE and not visit.announced:
                visit.announced = True
                self.started.append(visit.event(self.label, None))
            if self._reaches(visit, known):
                remaining.append(visit)
            elif visit.announced:
                over.append(visit.event(self.label, visit.end))
        self._visits = remaining
        return over

    def _reaches(self, visit: _Visit, time: float) -> bool:
        return time <= visit.end + self.max_gap + TIME_TOLERANCE

    def _note_walk(self, walk: _Piece) -> None:
        walk.person.has_walked = True
        for visit in self._visits:
            if visit.people[-1] is walk.person and visit.end <= walk.start + TIME_TOLERANCE:
                visit.walked_off = True

    def _visit_for(self, piece: _Piece) -> _Visit:
        person, now = piece.person, piece.start
        here = [visit for visit in self._visits if visit.first.key == piece.key]
        own = [v for v in here if any(str(p.id) == str(person.id) for p in v.people)]
        possible = own or [
            visit
            for visit in here
            if not (person.has_walked or visit.walked_off)
            and not any(other.seen_with(person, now) for other in visit.people)
        ]
        if possible:
            return max(possible, key=lambda visit: min(visit.end, now))
        self._visits.append(_Visit(piece))
        return self._visits[-1]
