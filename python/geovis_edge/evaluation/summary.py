"""Counts, durations and cycle times of a timeline, or of events."""

import os
import statistics
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import msgspec

from geovis_edge._engine import TIME_TOLERANCE
from geovis_edge.data.event import Event
from geovis_edge.data.timeline import Segment, Timeline
from geovis_edge.errors import InputError
from geovis_edge.evaluation.cycles import Cycle, find_cycles
from geovis_edge.formats.events import is_event_file, read_events
from geovis_edge.formats.timeline import read_timeline


class Seconds(msgspec.Struct, frozen=True):
    """How some lengths of time are spread."""

    mean: float
    median: float
    shortest: float
    longest: float


class Activity(msgspec.Struct, frozen=True):
    """One label; on one target, or of one id, if the summary is split that way."""

    label: str
    target: str | None
    id: str | None
    count: int
    seconds: float
    share: float
    """Percent of all labelled time of people, or of objects."""
    duration: Seconds
    cycle: Seconds | None
    """From one start to the same person's or object's next. None if nobody repeats it."""


class Summary(msgspec.Struct, frozen=True):
    """Activities, with the most time first. `start` and `end` are None for an empty timeline."""

    start: float | None
    end: float | None
    people: list[Activity]
    objects: list[Activity]
    events: list[Activity] = []
    """By rule, if events were given. Their cycle goes from one start to the next on that target."""
    cycles: list[Cycle] = []
    """Each time that someone went through the `steps`, by start."""


class _Occurrence(NamedTuple):
    label: str
    target: str | None
    start: float
    end: float


_Key = tuple[str, str | None, str | None]
_Span = tuple[float, float]


def summarize(
    timeline: Timeline | Sequence[Event] | str | os.PathLike[str],
    *,
    by_target: bool = False,
    by_id: bool = False,
    min_duration: float = 0.0,
    steps: Sequence[str] = (),
) -> Summary:
    """Count and time each label, or each rule's events, and the cycles of `steps`.

    Rows that touch and agree in label and target are one occurrence, and one shorter than
    `min_duration` seconds is left out. An open segment lasts to the timeline's latest time.
    """
    if not min_duration >= 0:
        raise InputError(f"the least duration must be 0 s or more, but got {min_duration}.")
    if isinstance(timeline, str | os.PathLike):
        timeline = (
            read_events(timeline) if is_event_file(Path(timeline)) else read_timeline(timeline)
        )
    segments = Timeline(row for row in timeline if isinstance(row, Segment))
    events = [row for row in timeline if isinstance(row, Event)]
    labels = sorted({s.label for s in segments if s.entity == "person"})
    if unknown := [step for step in steps if step not in labels]:
        known = ", ".join(labels) or "none"
        raise InputError(f'no person has the step "{unknown[0]}". Their labels are: {known}.')
    if not timeline:
        return Summary(None, None, [], [])
    latest = max(row.start if row.end is None else row.end for row in timeline)
    spans: dict[str, dict[_Key, dict[str, list[_Span]]]] = {"person": {}, "object": {}, "event": {}}

    def count(kind: str, who: str, repeater: str, row: _Occurrence) -> None:
        key = (row.label, row.target if by_target else None, who if by_id else None)
        spans[kind].setdefault(key, {}).setdefault(repeater, []).append((row.start, row.end))

    def lasting(rows: Iterable[_Occurrence]) -> list[_Occurrence]:
        return [row for row in rows if row.end - row.start >= min_duration - TIME_TOLERANCE]

    cycles: list[Cycle] = []
    for (entity, who), own in segments.by_entity().items():
        rows = lasting(_occurrences(own, latest))
        for row in rows:
            count(entity, who, who, row)
        if steps and entity == "person":
            cycles += find_cycles(who, [(r.label, r.start, r.end) for r in rows], steps)
    for event in sorted(events, key=lambda event: event.start):
        for row in lasting([_occurrence(event.rule, event, latest)]):
            count("event", " ".join(map(str, event.person_ids)), row.target or "", row)
    return Summary(
        min(row.start for row in timeline),
        latest,
        _activities(spans["person"]),
        _activities(spans["object"]),
        _activities(spans["event"]),
        sorted(cycles, key=lambda cycle: cycle.start),
    )


def _occurrence(label: str, row: Segment | Event, latest: float) -> _Occurrence:
    target = None if row.target is None else str(row.target)
    return _Occurrence(label, target, row.start, latest if row.end is None else row.end)


def _occurrences(segments: Sequence[Segment], latest: float) -> Iterator[_Occurrence]:
    run = None
    for row in (_occurrence(segment.label, segment, latest) for segment in segments):
        if run and run[:2] == row[:2] and row.start <= run.end + TIME_TOLERANCE:
            run = run._replace(end=max(run.end, row.end))
            continue
        if run:
            yield run
        run = row
    if run:
        yield run


def _activities(spans: dict[_Key, dict[str, list[_Span]]]) -> list[Activity]:
    durations = {
        key: [end - start for own in by_id.values() for start, end in own]
        for key, by_id in spans.items()
    }
    total = sum(map(sum, durations.values()))
    activities = []
    for key, lengths in durations.items():
        cycles = [b[0] - a[0] for own in spans[key].values() for a, b in pairwise(own)]
        activities.append(
            Activity(
                *key,
                count=len(lengths),
                seconds=_rounded(sum(lengths)),
                share=100 * sum(lengths) / total if total else 0.0,
                duration=_seconds(lengths),
                cycle=_seconds(cycles) if cycles else None,
            )
        )
    return sorted(activities, key=lambda activity: (-activity.seconds, activity.label))


def _seconds(lengths: list[float]) -> Seconds:
    figures = (statistics.fmean, statistics.median, min, max)
    return Seconds(*(_rounded(figure(lengths)) for figure in figures))


def _rounded(seconds: float) -> float:
    # Differences of Unix times carry noise from the seventh decimal on.
    return round(seconds, 4)
