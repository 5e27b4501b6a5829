"""Puts what is told about people in order of time, and takes each rule through it."""

import heapq
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import count
from math import inf

from geovis_edge._engine import TIME_TOLERANCE
from geovis_edge.data.event import Event
from geovis_edge.data.rule import FALLEN, Rule
from geovis_edge.data.timeline import Segment
from geovis_edge.runtime.events.falls import Falls
from geovis_edge.runtime.events.runs import Presence, Run
from geovis_edge.runtime.events.sightings import Recent
from geovis_edge.runtime.events.visits import Visits

# Of changes at one moment.
_END, _PLACE, _START = range(3)


class Sweep:
    """Labels are told late and ends later still, so each change waits until its time is known.

    A stream and its recording therefore take the rules through the very same steps.
    """

    def __init__(self, rules: Sequence[Rule], walking: str | None, recent: Recent | None) -> None:
        ids = count(1)
        self.rules = [Visits(rule, ids) for rule in rules]
        self.started: list[Event] = []
        self.over: list[Event] = []
        self.open: dict[tuple[str, float], Run] = {}
        """By id and start: those whose end has not been told, wherever the rules have got to."""
        self.now = -inf
        self._walking = walking
        self._present: dict[str, Presence] = {}
        self._running: list[Run] = []
        self._areas: dict[str, frozenset[str]] = {}
        self._waiting: list[tuple[float, int, str, int, Callable[[], None]]] = []
        self._arrivals = count()
        self._falls = Falls(recent, self._consider, self._later) if recent else None

    def tell(self, segments: Iterable[Segment]) -> None:
        """Take segments that have started, or ended, or both."""
        people = (segment for segment in segments if segment.entity == "person")
        for segment in sorted(people, key=lambda s: (s.start, s.end is not None)):
            key = str(segment.id), segment.start
            run = self.open.pop(key, None)
            if run is None:
                run = Run(self._presence(segment), segment.label, segment.target, segment.start)
                run.person.newest_start, run.person.until = run.start, inf
                self._at(run.start, _START, key[0], partial(self._begin, run))
            run.confidence = segment.confidence
            if segment.end is None:
                self.open[key] = run
            else:
                self._close(run, segment.end)

    def move(self, time: float, name: str, areas: frozenset[str]) -> None:
        """Take the areas in which an id stands from `time` on."""
        self._at(time, _PLACE, name, partial(self._place, time, name, areas))

    def set_hours(self, time: float, rule: Visits, within: bool) -> None:
        """Take the time at which a rule's hours begin or end."""
        self._at(time, _PLACE, "", partial(self._switch, time, rule, within))

    def settle(self, known: float) -> None:
        """Advance to `known`, up to which everything has been told, and a handover beyond."""
        waiting = self._waiting
        while waiting and waiting[0][0] <= known:
            time, *_, change = heapq.heappop(waiting)
            self._advance(time)
            change()
        self._advance(known)

    def finish(self, end: float) -> None:
        """End everything at `end`."""
        for run in self.open.values():
            self._close(run, max(end, run.start))
        self.open.clear()
        self.settle(max([end, *(person.until for person in self._present.values())]))
        if self._falls:
            self._falls.finish(end)
        self._advance(inf)

    def _presence(self, segment: Segment) -> Presence:
        name = str(segment.id)
        person = self._present.get(name)
        if person is None or person.until < segment.start - TIME_TOLERANCE:
            who = name if segment.first_id is None else str(segment.first_id)
            person = self._present[name] = Presence(segment.id, who, segment.start)
        return person

    def _close(self, run: Run, end: float) -> None:
        run.end = end
        if run.is_last:
            run.person.until = end
        order = _END if end > run.start else _START
        self._at(end, order, str(run.person.id), partial(self._end, run))

    def _at(self, time: float, order: int, name: str, change: Callable[[], None]) -> None:
        """The id breaks ties, since a stream tells of people in another order than a recording."""
        heapq.heappush(self._waiting, (time, order, name, next(self._arrivals), change))

    def _later(self, time: float, change: Callable[[], None]) -> None:
        self._at(time, _PLACE, "", change)

    def _advance(self, known: float) -> None:
        for rule in self.rules:
            if rule.current:
                rule.advance(known, self.now, self.started, self.over)

    def _begin(self, run: Run) -> None:
        run.areas = self._areas.get(str(run.person.id), frozenset())
        self._consider(run, run.start, True)
        if run.label == self._walking and not run.is_brief:
            run.person.has_walked = True
            for rule in self.rules:
                rule.note_walk(run)
        if self._falls:
            self._falls.began(run)

    def _end(self, run: Run) -> None:
        self._consider(run, run.end, False)
        if self._falls:
            self._falls.ended(run)
        person, name = run.person, str(run.person.id)
        if run.is_last and self._present.get(name) is person:
            del self._present[name]

    def _consider(self, run: Run, time: float, is_running: bool) -> None:
        if is_running:
            self._running.append(run)
        else:
            self._running.remove(run)
        for rule in self.rules:
            rule.consider(run, time, is_running)

    def _place(self, time: float, name: str, areas: frozenset[str]) -> None:
        self._areas[name] = areas
        if not areas:
            del self._areas[name]
        for run in self._running:
            # A fall stays where it happened, also when the person is no longer seen.
            if str(run.person.id) == name and run.label != FALLEN:
                run.areas = areas
                for rule in self.rules:
                    rule.consider(run, time)

    def _switch(self, time: float, rule: Visits, within: bool) -> None:
        rule.within_hours = within
        for run in self._running:
            rule.consider(run, time)
