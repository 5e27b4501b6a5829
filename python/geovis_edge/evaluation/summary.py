"""Counts, durations and cycle times of a timeline."""

import os
import statistics
from collections.abc import Iterator, Sequence
from itertools import pairwise

import msgspec

from geovis_edge._engine import TIME_TOLERANCE
from geovis_edge.data.timeline import Entity, Segment, Timeline
from geovis_edge.errors import InputError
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


_Key = tuple[str, str | None, str | None]
_Span = tuple[float, float]


def summarize(
    timeline: Timeline | str | os.PathLike[str],
    *,
    by_target: bool = False,
    by_id: bool = False,
    min_duration: float = 0.0,
) -> Summary:
    """Count and time each label.

    Rows that touch and agree in label and target are one occurrence, and one shorter than
    `min_duration` seconds is left out. An open segment lasts to the timeline's latest time.
    """
    if not min_duration >= 0:
        raise InputError(f"the least duration must be 0 s or more, but got {min_duration}.")
    if isinstance(timeline, str | os.PathLike):
        timeline = read_timeline(timeline)
    if not timeline:
        return Summary(None, None, [], [])
    latest = max(s.start if s.end is None else s.end for s in timeline)
    spans: dict[Entity, dict[_Key, dict[str, list[_Span]]]] = {"person": {}, "object": {}}
    for (entity, who), segments in timeline.by_entity().items():
        for label, target, start, end in _occurrences(segments, latest):
            if end - start >= min_duration - TIME_TOLERANCE:
                key = (label, target if by_target else None, who if by_id else None)
                spans[entity].setdefault(key, {}).setdefault(who, []).append((start, end))
    earliest = min(s.start for s in timeline)
    return Summary(earliest, latest, _activities(spans["person"]), _activities(spans["object"]))


def _occurrences(
    segments: Sequence[Segment], latest: float
) -> Iterator[tuple[str, str | None, float, float]]:
    rows = (
        (s.label, None if s.target is None else str(s.target), s.start, s.end) for s in segments
    )
    run = None
    for label, target, start, given_end in rows:
        end = latest if given_end is None else given_end
        if run and run[:2] == (label, target) and start <= run[3] + TIME_TOLERANCE:
            start, end = run[2], max(end, run[3])
        elif run:
            yield run
        run = (label, target, start, end)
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
