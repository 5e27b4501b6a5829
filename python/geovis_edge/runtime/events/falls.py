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
_MOVING = ("walking", "running")
_UP = ("standing", *_MOVING)
_BENT = ("bending", LYING)
_LOW = (*_BENT, "sitting")
# Skeletons, and so labels, are often wrong for a moment.
_LYING_SECONDS, _LOW_SECONDS, _UP_SECONDS = 1.0, 3.0, 2.0
_DESCENT_SECONDS = 2.0
LOOK_BACK = _DESCENT_SECONDS + _LOW_SECONDS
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
            self._watch(run)
            return
        if fall.person is not run.person:
            self._consider(fall.run, run.start, False)
            heir = replace(run.person, who=fall.run.person.who)
            fall.run, fall.person = replace(fall.run, person=heir, start=run.start), run.person
            self._consider(fall.run, run.start, True)
        fall.lost_at = run.person.down_since = inf
        if run.label not in _UP:
            fall.up_since = inf
        elif fall.up_since == inf:
            fall.up_since = run.start
            self._later(run.start + _UP_SECONDS, partial(self._if_still_up, fall, run.start))

    def ended(self, run: Run) -> None:
        if run.label not in _BENT:
            run.person.upright_until = run.end
        if not run.is_last:
            return
        fall = self._fall_of(run.person)
        if fall is None and (run.label != LYING or run.end <= run.start + _LOW_SECONDS):
            fall = self._if_lost(run)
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

    def _watch(self, run: Run) -> None:
        person = run.person
        if run.label not in _LOW:
            person.down_since = inf
        elif person.down_since == inf:
            person.down_since = run.start
            self._later(run.start + _LOW_SECONDS, partial(self._if_still_low, run))
        if run.label == LYING:
            for seconds in (_LYING_SECONDS, _LOW_SECONDS):
                self._later(run.start + seconds, partial(self._if_still_lying, run, seconds))

    def _if_still_lying(self, run: Run, seconds: float) -> None:
        """A trunk that looks upright may be a glitch, and gets the longer time."""
        now, bent = run.start + seconds, _seconds_bent(run.person, run.start)
        is_early = seconds < _LOW_SECONDS

        def is_fall(descent: Descent) -> bool:
            return descent.fell_and_lies(bent) and not (is_early and descent.looks_upright)

        if run.end > now:
            self._judge(run, run.start, now, is_fall)

    def _if_still_low(self, run: Run) -> None:
        now = run.start + _LOW_SECONDS
        if run.person.down_since == run.start and run.person.until > now:
            self._judge(run, run.start, now, Descent.fell_and_is_low)

    def _if_lost(self, run: Run) -> _Fall | None:
        down = run.start if run.label == LYING else run.end
        bent, width = _seconds_bent(run.person, down), self._recent.picture.upright_size[0]

        def is_fall(descent: Descent) -> bool:
            if run.label == LYING:
                return descent.fell_and_lies(bent)
            # The picture's lower edge folds up the legs of whoever walks out there.
            walks_on = run.label in _MOVING and descent.looks_upright
            return descent.fell_and_is_lost(bent, width) and not walks_on

        return self._judge(run, down, run.end, is_fall)

    def _if_still_up(self, fall: _Fall, since: float) -> None:
        if fall in self._falls and fall.up_since == since:
            self._end(fall, since)

    def _if_still_lost(self, fall: _Fall, since: float) -> None:
        if fall in self._falls and fall.lost_at == since:
            self._end(fall, since + _LONGEST_UNSEEN)

    def _judge(
        self, run: Run, down: float, now: float, is_fall: Callable[[Descent], bool]
    ) -> _Fall | None:
        """Start a fall at the time `down`, if the skeletons until `now` show one."""
        person = run.person
        if self._fall_of(person):
            return None
        for descent in self._descents(person, down - _DESCENT_SECONDS, now):
            if is_fall(descent):
                confidence = run.confidence if run.label == LYING else None
                fallen = Run(person, FALLEN, None, down, inf, confidence, run.areas)
                self._falls.append(_Fall(fallen, person, descent))
                self._consider(fallen, down, True)
                return self._falls[-1]
        return None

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
        return Descent.of(*self._recent.path(ids, start, end), self._recent.picture.skeleton)


def _seconds_bent(person: Presence, now: float) -> float:
    return now - max(person.upright_until, person.since)
