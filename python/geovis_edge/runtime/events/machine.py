"""`Events`: a camera's rules, fed with its stream's updates or with a recording."""

import os
import time
from collections.abc import Iterable, Sequence
from copy import copy
from itertools import chain
from math import inf

from geovis_edge._engine import PERSON_MEMORY, TIME_TOLERANCE
from geovis_edge.data.event import Event
from geovis_edge.data.frame import Frame, Id
from geovis_edge.data.rule import FALLEN, USUAL_GAP, Rule
from geovis_edge.data.skeleton import Skeleton, SkeletonLike
from geovis_edge.data.timeline import Segment
from geovis_edge.data.tracks import Tracks, picture_size
from geovis_edge.data.update import Update
from geovis_edge.data.zone import Area, Zone
from geovis_edge.errors import InputError
from geovis_edge.formats.atomic import PathLike
from geovis_edge.formats.rules import read_rules
from geovis_edge.formats.zones import distinct, read_layout
from geovis_edge.runtime.events.falls import LOOK_BACK
from geovis_edge.runtime.events.floor import Floor
from geovis_edge.runtime.events.rules import (
    USUAL_SECONDS,
    check_labels,
    check_places,
    default_rules,
    with_defaults,
)
from geovis_edge.runtime.events.runs import HANDOVER
from geovis_edge.runtime.events.sightings import Picture, Recent, Sighting
from geovis_edge.runtime.events.sweep import Sweep
from geovis_edge.runtime.recognizer import Recognizer

_LOOK_AHEAD = HANDOVER + 2 * TIME_TOLERANCE
_FLOOR_SECONDS = 1.0


class Events:
    """Turns one stream's updates into events: "atm2 was in use for 47 s".

    This form has the one rule that someone has `label`, for `min_duration` seconds with gaps of
    up to `max_gap`. `Events.of` takes any rules. Two ids on one target are two visitors if they
    were in the picture together, or if the first was seen `walking` off or the second `walking`
    up. `delay` is the recognizer's.
    """

    def __init__(
        self,
        label: str = "using",
        min_duration: float = USUAL_SECONDS,
        max_gap: float = USUAL_GAP,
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
        self.rules = [Rule(label, label=label, for_=min_duration, max_gap=max_gap)]
        self.areas: Sequence[Area] = ()
        """They may be replaced between pushes."""
        self.started: list[Event] = []
        """The events that the newest push found to have lasted long enough."""
        self._walking, self._delay = walking, delay
        self._use_gaps = {label: max_gap}
        self._picture: Picture | None = None
        self._reset()

    @classmethod
    def of(
        cls,
        recognizer: Recognizer,
        skeleton: SkeletonLike,
        size: Sequence[float],
        zones: Iterable[Zone] | PathLike | None = None,
        rules: Iterable[Rule] | PathLike = (),
        *,
        areas: Iterable[Area] = (),
        defaults: Iterable[Rule] | None = None,
        rotate: int = 0,
    ) -> "Events":
        """The model's default rules, or `defaults`, and `rules`. A zones file brings its areas."""
        card, listed = recognizer.card, list(areas)
        if isinstance(zones, str | os.PathLike):
            zones, in_file = read_layout(zones)
            listed += in_file
        if isinstance(rules, str | os.PathLike):
            rules = read_rules(rules)
        events = cls(delay=0 if card.decoding.offline else card.delay)
        events.rules = with_defaults(default_rules(card) if defaults is None else defaults, rules)
        events.areas = distinct(listed)
        check_labels(events.rules, card.person_labels)
        check_places(events.rules, card, list(zones or ()), events.areas)
        events._use_gaps = dict.fromkeys(card.person_labels, USUAL_GAP) | {
            rule.name: rule.gap for rule in events.rules if rule.label == rule.name
        }
        events._picture = Picture(Skeleton.of(skeleton), picture_size(size), rotate % 360)
        events._reset()
        return events

    def push(self, update: Update, frame: Frame | None = None) -> list[Event]:
        """Take the next update, and return the events that are now over.

        Areas and falls also need the frame that gave the update.
        """
        sweep, now = self._sweep, update.time
        if now < sweep.now:
            raise InputError(
                f"an update at {now} s came after one at {sweep.now} s."
                " Each stream needs its own Events."
            )
        if sweep.now == -inf:
            self._check(update.labels)
        if frame is not None:
            self._see(frame)
        elif now > sweep.now > -inf:
            self._do_without_frames("push(update, frame)")
        sweep.now = now
        if update.started or update.ended:
            sweep.tell([*update.started, *update.ended])
            self._note_uses(update.ended)
        if self._timed:
            self._read_clock(now)
        # At the latest when it forgets an absent person, a stream tells when they left.
        settled = update.settled
        self._settle(now - PERSON_MEMORY - self._delay if settled is None else min(settled, now))
        return self._hand_over()

    def close(self) -> list[Event]:
        """End every event; an open one at the newest update. Push `stream.close()` first."""
        self._place()
        self._sweep.finish(self._sweep.now)
        events = self._hand_over()
        self._reset()
        return events

    def in_timeline(self, timeline: Iterable[Segment], tracks: Tracks | None = None) -> list[Event]:
        """The events of a recording, by start. Leaves the stream's state alone.

        Areas and falls also need the tracks that gave the timeline.
        """
        self.check_recording()
        self._check(getattr(timeline, "labels", ()))
        events, segments = copy(self), list(timeline)
        events._reset()
        sweep = events._sweep
        sweep.tell(segments)
        if tracks is None or not self.needs_frames:
            self._do_without_frames("in_timeline(timeline, tracks)")
            sweep.now = max((s.start if s.end is None else s.end for s in segments), default=-inf)
        else:
            for chunk in tracks.chunks():
                for frame in chunk:
                    events._see(frame)
                    sweep.now = frame.time
                events._settle(sweep.now)
        return events.close()

    def check_recording(self) -> None:
        """Refuse rules that only a live camera can have."""
        if timed := [rule.name for rule in self.rules if rule.hours]:
            raise InputError(
                f'the rule "{timed[0]}" has hours, but a recording does not tell the time of day.'
                " Leave its hours out."
            )

    @property
    def needs_frames(self) -> bool:
        """Whether any rule looks at the skeletons."""
        return any(rule.area is not None or FALLEN in rule.labels for rule in self.rules)

    @property
    def ongoing(self) -> list[Event]:
        """The events that `started` has given and `push` has not yet returned."""
        now = self._sweep.now
        return [
            visit.event(visits.rule, now, False)
            for visits in self._sweep.rules
            for visit in visits.current
            if visit.id
        ]

    @property
    def pending(self) -> list[float]:
        """When the conditions began that have not yet lasted long enough."""
        visits = chain.from_iterable(visits.current for visits in self._sweep.rules)
        return [visit.start for visit in visits if not visit.id]

    @property
    def holding(self) -> dict[str, bool]:
        """For each rule, whether it has an ongoing event."""
        return {v.rule.name: any(visit.id for visit in v.current) for v in self._sweep.rules}

    @property
    def in_use(self) -> set[Id]:
        """The targets in use now. This does not wait for an event, and bridges gaps."""
        sweep = self._sweep
        running = {run.target for run in sweep.open.values() if run.label in self._use_gaps}
        bridged = {target for target, until in self._used_until.items() if sweep.now <= until}
        return {target for target in running | bridged if target is not None}

    @property
    def people(self) -> dict[str, int]:
        """How many stood in each area in about the last second."""
        counts = self._floor.people if self._floor else {}
        return {area.name: counts.get(area.name, 0) for area in self.areas}

    def _reset(self) -> None:
        picture = self._picture
        has_falls = any(FALLEN in rule.labels for rule in self.rules)
        self._recent = Recent(picture) if picture and has_falls else None
        self._floor = Floor(picture) if picture else None
        self._unplaced: list[Sighting] = []
        self._sweep = Sweep(self.rules, self._walking, self._recent)
        self._timed = {visits: False for visits in self._sweep.rules if visits.rule.hours}
        self._used_until: dict[Id, float] = {}

    def _check(self, labels: Sequence[str]) -> None:
        if labels:
            check_labels(self.rules, labels)
        if self._picture is None and self.needs_frames:
            raise InputError(f'"{FALLEN}" needs the skeletons. Use Events.of(recognizer, ...).')

    def _do_without_frames(self, call: str) -> None:
        if self.needs_frames:
            raise InputError(f"areas and falls need the skeletons. Call {call}.")

    def _see(self, frame: Frame) -> None:
        if not (self._recent or self.areas):
            return
        sighting = Sighting.of(frame)
        if self._recent:
            self._recent.sightings.append(sighting)
        if self.areas:
            self._unplaced.append(sighting)

    def _place(self) -> None:
        sightings, self._unplaced = self._unplaced, []
        if self._floor and sightings and self.areas:
            for move in self._floor.moves(sightings, self.areas):
                self._sweep.move(*move)

    def _settle(self, told: float) -> None:
        known = told - _LOOK_AHEAD
        if self._unplaced and self._unplaced[0].time <= max(
            known, self._sweep.now - _FLOOR_SECONDS
        ):
            self._place()
        self._sweep.settle(known)
        if self._recent:
            self._recent.forget_before(known - LOOK_BACK)

    def _hand_over(self) -> list[Event]:
        sweep = self._sweep
        self.started, over, sweep.started, sweep.over = sweep.started, sweep.over, [], []
        over.sort(key=lambda event: (event.start, event.rule, event.end))
        return over

    def _note_uses(self, ended: Sequence[Segment]) -> None:
        now = self._sweep.now
        used = self._used_until = {
            t: until for t, until in self._used_until.items() if now <= until
        }
        for s in ended:
            if s.entity == "person" and s.target is not None and s.label in self._use_gaps:
                # A use that starts at the end of the gap is told a delay later.
                until = (s.end or 0) + self._use_gaps[s.label] + self._delay
                used[s.target] = max(until, used.get(s.target, until))

    def _read_clock(self, now: float) -> None:
        local = time.localtime(time.time())
        for visits, was_within in self._timed.items():
            if visits.rule.covers(60 * local.tm_hour + local.tm_min) != was_within:
                self._timed[visits] = not was_within
                self._sweep.set_hours(now, visits, not was_within)
