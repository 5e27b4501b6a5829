"""Derives the label `fallen`: from a quick way down until the person is up again."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from math import inf

from geovis_edge.data.rule import FALLEN
from geovis_edge.runtime.events.descent import Descent
from geovis_edge.runtime.events.runs import HANDOVER, Presence, Run
from geovis_edge.runtime.events.sightings import Recent

LYING = "lying"
_UP = ("standing", "walking", "running")
# Skeletons, and so labels, are often wrong for a moment.
_LYING_SECONDS, _UP_SECONDS = 1.0, 2.0
_DESCENT_SECONDS = 2.5
LOOK_BACK = _DESCENT_SECONDS + _LYING_SECONDS
_LONGEST_UNSEEN = 900.0
_NEAR = 3.0  # torso lengths


@dataclass(eq=False)
class _Fall:
    run: Run
    person: Presence
    """The newest id that it has passed to."""
    last: Descent
    up_since: float = inf
    lost_at: float = inf


class Falls:
    """It is told of runs in order of time, and gives its own to `consider`."""

    def __init__(
        self,
        recent: Recent,
        consider: Callable[[Run, float, bool], None],
        later: Callable[[float, Callable[[], None]], None],
    ) -> None:
        self._recent, self._consider, self._later = recent, consider, later
        self._falls: list[_Fall] = []
        self._lost: deque[Presence] = deque(maxlen=16)

    def began(self, run: Run) -> None:
        fall = self._fall_of(run.person) or self._lost_near(run)
        if fall is None:
            if run.label == LYING:
                self._later(run.start + _LYING_SECONDS, partial(self._if_still_lying, run))
            return
        if fall.person is not run.person:
            self._consider(fall.run, run.start, False)
            heir = replace(run.person, who=fall.run.person.who)
            fall.run, fall.person = replace(fall.run, person=heir, start=run.start), run.person
            self._consider(fall.run, run.start, True)
        fall.lost_at = inf
        if run.label not in _UP:
            fall.up_since = inf
        elif fall.up_since == inf:
            fall.up_since = run.start
            self._later(run.start + _UP_SECONDS, partial(self._if_still_up, fall, run.start))

    def ended(self, run: Run) -> None:
        if not run.is_last:
            return
        fall = self._fall_of(run.person)
        if fall is None:
            is_lying = run.label == LYING
            descents = self._descents(run.person, run.end - _DESCENT_SECONDS, run.end)
            descent = next((d for d in descents if d.is_fall(is_lying, self._recent.size)), None)
            if descent:
                fall = self._start(
                    run, max(run.start, run.end - is_lying * _LYING_SECONDS), descent
                )
        self._lost.append(run.person)
        if fall is None or fall.person is not run.person:
            return
        if fall.up_since < inf:
            self._end(fall, fall.up_since)
        else:
            fall.last = self._descent([run.person], run.end - 1, run.end) or fall.last
            fall.lost_at = run.end
            self._later(run.end + _LONGEST_UNSEEN, partial(self._if_still_lost, fall, run.end))

    def finish(self, end: float) -> None:
        for fall in list(self._falls):
            self._end(fall, min(fall.up_since, max(end, fall.run.start)))

    def _if_still_lying(self, run: Run) -> None:
        now = run.start + _LYING_SECONDS
        if run.end > now and not self._fall_of(run.person):
            descents = self._descents(run.person, now - LOOK_BACK, now)
            if descent := next((d for d in descents if d.is_fall(True, self._recent.size)), None):
                self._start(run, run.start, descent)

    def _if_still_up(self, fall: _Fall, since: float) -> None:
        if fall in self._falls and fall.up_since == since:
            self._end(fall, since)

    def _if_still_lost(self, fall: _Fall, since: float) -> None:
        if fall in self._falls and fall.lost_at == since:
            self._end(fall, since + _LONGEST_UNSEEN)

    def _start(self, run: Run, time: float, descent: Descent) -> _Fall:
        confidence = run.confidence if run.label == LYING else None
        fall = _Fall(
            Run(run.person, FALLEN, None, time, inf, confidence, run.areas), run.person, descent
        )
        self._falls.append(fall)
        self._consider(fall.run, time, True)
        return fall

    def _end(self, fall: _Fall, time: float) -> None:
        self._falls.remove(fall)
        self._consider(fall.run, time, False)

    def _fall_of(self, person: Presence) -> _Fall | None:
        return next((fall for fall in self._falls if fall.person.who == person.who), None)

    def _lost_near(self, run: Run) -> _Fall | None:
        """Someone who appears where a fallen person was lost is that person."""
        lost = [fall for fall in self._falls if fall.lost_at < inf]
        if not lost or run.start > run.person.since:
            return None
        here = self._descent([run.person], run.start, run.start + HANDOVER)
        return next((fall for fall in lost if here and here.distance(fall.last) < _NEAR), None)

    def _descents(self, person: Presence, start: float, end: float) -> Iterator[Descent]:
        """Their own; then with that of each who vanished there, as trackers lose who falls."""
        own = self._descent([person], start, end)
        if own is None:
            return
        yield own
        for earlier in self._lost:
            if start < earlier.until <= person.since + HANDOVER:
                before = self._descent([earlier], start, end)
                is_same = earlier.who == person.who or (before and before.distance(own) < _NEAR)
                if is_same and (both := self._descent([earlier, person], start, end)):
                    yield both

    def _descent(self, people: list[Presence], start: float, end: float) -> Descent | None:
        ids = {str(person.id) for person in people}
        return Descent.of(*self._recent.path(ids, start, end), self._recent.skeleton)
