"""Joins the pieces in which a rule held, across gaps and changes of id, into its events."""

from collections import deque
from collections.abc import Iterator
from math import inf

from geovis_edge._engine import TIME_TOLERANCE
from geovis_edge.data.event import Event
from geovis_edge.data.rule import FALLEN, Rule
from geovis_edge.runtime.events.runs import Presence, Run

_MOST_IDS = 64

_Key = tuple[str | None, str | None]
"""A target, or else the one person, that a visit is about."""


class _Visit:
    """An event in the making. It has an `id` once it has lasted long enough."""

    def __init__(self, key: _Key, first: Run, start: float) -> None:
        self.key, self.first, self.start = key, first, start
        self.id = 0
        self.open: dict[Run, float] = {}
        self.people: deque[Presence] = deque(maxlen=_MOST_IDS)
        self.walked_off: Presence | None = None
        """The id that was first seen walking after the visit's last piece."""
        self._held, self._changed = 0.0, start
        self._weight = self._weighted_confidence = 0.0

    @property
    def end(self) -> float:
        return inf if self.open else self._changed

    def held(self, now: float) -> float:
        """Seconds so far, without the gaps."""
        return self._held + (now - self._changed if self.open else 0)

    def is_own(self, person: Presence) -> bool:
        """At a door, a stream can take someone who comes for the one who has just left."""
        if self.key[0] is not None and self.walked_off not in (None, person) and person.has_walked:
            return any(str(other.id) == str(person.id) for other in self.people)
        return any(other.who == person.who for other in self.people)

    def add(self, run: Run, now: float) -> None:
        self._held, self._changed = self.held(now), now
        self.open[run], self.walked_off = now, None
        if run.person not in self.people:
            self.people.append(run.person)

    def remove(self, run: Run, now: float) -> None:
        self._held, self._changed = self.held(now), now
        weight, weighted = _weigh(run, self.open.pop(run), now)
        self._weight += weight
        self._weighted_confidence += weighted

    def event(self, rule: Rule, now: float, is_over: bool) -> Event:
        pieces = [_weigh(run, since, min(run.end, now)) for run, since in self.open.items()]
        weight = self._weight + sum(piece[0] for piece in pieces)
        weighted = self._weighted_confidence + sum(piece[1] for piece in pieces)
        about_labels = _is_about_labels(rule)
        return Event(
            self.first.label if about_labels else None,
            self.first.target if about_labels else None,
            self.start,
            self.end if is_over else None,
            tuple({str(person.id): person.id for person in self.people}.values()),
            rule.name,
            weighted / weight if weight and about_labels else None,
            max([self._changed, *(min(run.end, now) for run in self.open)]),
            self.id,
        )


class Visits:
    """One rule's events. It is told of changes in order of time."""

    def __init__(self, rule: Rule, ids: Iterator[int]) -> None:
        self.rule, self._ids = rule, ids
        self._gap = rule.gap
        self.within_hours = rule.hours is None
        self._labels, self._about_labels = rule.labels, _is_about_labels(rule)
        self._fitting: dict[_Key, list[Run]] = {}
        self._counted: dict[Run, _Visit] = {}
        self.current: list[_Visit] = []

    def consider(self, run: Run, now: float, is_running: bool = True) -> None:
        """Take a run that has started or ended, or whose place or hour has changed."""
        if not self._wants(run):
            return
        rule, key = self.rule, self._key(run)
        fits = is_running and self.within_hours and (rule.area is None or rule.area in run.areas)
        group = [other for other in self._fitting.pop(key, ()) if other is not run] + [run] * fits
        if group:
            self._fitting[key] = group
        enough = len({member.person.who for member in group}) >= rule.people
        for member in [*group, run]:
            counts = enough and (fits or member is not run)
            if counts and member not in self._counted:
                self._counted[member] = self._visit_for(member, key, now)
                self._counted[member].add(member, now)
            elif not counts and member in self._counted:
                self._counted.pop(member).remove(member, now)

    def note_walk(self, walk: Run) -> None:
        for visit in self.current:
            if visit.people[-1].who == walk.person.who and visit.end <= walk.start + TIME_TOLERANCE:
                visit.walked_off = visit.walked_off or walk.person

    def advance(self, known: float, now: float, started: list[Event], over: list[Event]) -> None:
        """Move on to the time `known`, and add the events that start or end by then."""
        rule, remaining = self.rule, []
        for visit in self.current:
            if not visit.id and visit.held(known) >= rule.for_ - TIME_TOLERANCE:
                visit.id = next(self._ids)
                started.append(visit.event(rule, now, False))
            if known <= visit.end + self._gap + TIME_TOLERANCE:
                remaining.append(visit)
            elif visit.id:
                over.append(visit.event(rule, now, True))
        self.current = remaining

    def _wants(self, run: Run) -> bool:
        target = self.rule.target
        has_label = run.label in self._labels if self._labels else run.label != FALLEN
        return has_label and (target is None or str(target) == _text(run.target))

    def _key(self, run: Run) -> _Key:
        target = _text(run.target) if self._about_labels else None
        return target, run.person.who if target is None and self.rule.people == 1 else None

    def _visit_for(self, run: Run, key: _Key, now: float) -> _Visit:
        person = run.person
        possible = [visit for visit in self.current if visit.key == key]
        if self.rule.people == 1:
            own = [v for v in possible if v.is_own(person)]
            possible = own or [
                visit
                for visit in possible
                if not (person.has_walked or visit.walked_off)
                and not any(other.seen_with(person, now) for other in visit.people)
            ]
        if possible:
            return max(possible, key=lambda visit: min(visit.end, now))
        self.current.append(_Visit(key, run, now))
        return self.current[-1]


def _is_about_labels(rule: Rule) -> bool:
    return rule.label is not None or rule.target is not None


def _text(target: object) -> str | None:
    return None if target is None else str(target)


def _weigh(run: Run, start: float, end: float) -> tuple[float, float]:
    """A piece's seconds, and those times its confidence."""
    if run.confidence is None:
        return 0.0, 0.0
    seconds = max(end - start, TIME_TOLERANCE)
    return seconds, seconds * run.confidence
