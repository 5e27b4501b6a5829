"""The frames of one stream that a replay may still need."""

import threading
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from math import inf
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from geovis_edge.data.frame import Frame
from geovis_edge.data.timeline import Segment
from geovis_edge.serve.history.record import Record
from geovis_edge.serve.history.replay import Footage, Scene, memory_of

MARGIN = 5.0
"""Seconds before an event and after it."""
HEAD, TAIL = 20.0, 10.0
"""The seconds that are kept of a long event's beginning and end."""
_RECENT = MARGIN + 5.0  # A start is known only some seconds later.
_LABEL_DELAY = 1.0
_MOST_NEW_FRAMES = 1024
_time = attrgetter("time")

Window = tuple[float, float]


class _Span(NamedTuple):
    start: float
    last_seen: float
    has_ended: bool = False

    def windows(self) -> list[Window]:
        start, end = self.start - MARGIN, self.last_seen + MARGIN
        return [(start, min(self.start + HEAD, end)), (max(self.last_seen - TAIL, start), end)]


class ReplayBuffer:
    """One thread feeds it, and any may ask for `footage`. All times are the stream's."""

    def __init__(
        self,
        scene: Scene,
        began: Callable[[str, "ReplayBuffer"], None],
        finished: Callable[[str, Footage], None],
        allowance: Callable[[], int],
    ) -> None:
        """`began` and `finished` are told of events by id. `allowance` gives the bytes to hold."""
        self.scene, self._began, self._finished, self._allowance = scene, began, finished, allowance
        self.frames: deque[Frame] = deque(maxlen=_MOST_NEW_FRAMES)
        """Those since the last `trim`. Append to it: that is all that a frame costs."""
        self._held: list[Frame] = []
        self._detached_until = -inf
        self._segments: dict[tuple[str, str, float], Segment] = {}
        self._events: dict[str, _Span] = {}
        self._lock = threading.Lock()

    def label(self, started: Iterable[Segment], ended: Iterable[Segment]) -> None:
        for segment in (*started, *ended):
            self._segments[segment.entity, str(segment.id), segment.start] = segment

    def note(self, record: Record, start: float) -> None:
        """Take an event's start, progress or end."""
        is_new = record.id not in self._events
        last_seen = start + record.last_seen - record.start_time
        self._events[record.id] = _Span(start, last_seen, record.end_time is not None)
        if is_new:
            self._began(record.id, self)

    def trim(self, starts: Iterable[float] = ()) -> None:
        """Call it every few seconds, with the starts of what may yet become events."""
        if not self.frames:
            return
        now = self.frames[-1].time
        for id, span in list(self._events.items()):
            if span.has_ended and now >= span.last_seen + MARGIN + _LABEL_DELAY:
                self._finish(id)
        windows = [(now - _RECENT, now), *((start - MARGIN, start + HEAD) for start in starts)]
        for span in self._events.values():
            windows += span.windows()
            if not span.has_ended:  # It may have been seen again since.
                windows.append((span.last_seen, span.last_seen + HEAD))
        windows = _merged(windows)
        with self._lock:
            kept = _within([*self._held, *self.frames], windows)
            self._held = self._detached(_thinned(kept, self._allowance()), now - _RECENT)
            self._detached_until = now - _RECENT
            self.frames.clear()
            self._segments = {
                key: s
                for key, s in self._segments.items()
                if s.end is None
                or any(s.start <= last and s.end > first for first, last in windows)
            }

    def close(self) -> None:
        """The stream has ended, so its events have all the frames that they will get."""
        for id in list(self._events):
            self._finish(id)

    def footage(self, id: str) -> Footage | None:
        """What there is so far of an event, until it has finished."""
        if (span := self._events.get(id)) is None:
            return None
        with self._lock:
            frames, segments = self._held + list(self.frames), list(self._segments.values())
        if frames and not span.has_ended:
            span = span._replace(last_seen=frames[-1].time)
        windows = _merged(span.windows())
        frames = _within(frames, windows)
        newest = frames[-1].time if frames else span.start
        cut = [
            replace(s, start=start, end=end)
            for first, last in windows
            for s in segments
            if (start := max(s.start, first))
            < (end := min(newest if s.end is None else s.end, last))
        ]
        return Footage(self.scene, span.start, frames, cut)

    def _finish(self, id: str) -> None:
        if footage := self.footage(id):
            self._finished(id, footage._replace(frames=self._detached(footage.frames, inf)))
        del self._events[id]

    def _detached(self, frames: Sequence[Frame], until: float) -> list[Frame]:
        """Copy what stays for long: a frame may be a view that keeps a whole batch in memory."""
        first, last = (bisect_right(frames, t, key=_time) for t in (self._detached_until, until))
        return [*frames[:first], *map(_copy, frames[first:last]), *frames[max(first, last) :]]


def _copy(f: Frame) -> Frame:
    keypoints = None if f.keypoints is None else np.array(f.keypoints)
    boxes = None if f.boxes is None else np.array(f.boxes)
    return Frame(f.time, keypoints, f.person_ids, boxes, f.object_ids, f.object_names)


def _merged(windows: Iterable[Window]) -> list[Window]:
    merged: list[Window] = []
    for first, last in sorted(windows):
        if merged and first <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], last)
        else:
            merged.append((first, last))
    return merged


def _within(frames: list[Frame], windows: Sequence[Window]) -> list[Frame]:
    kept: list[Frame] = []
    for first, last in windows:
        kept += frames[
            bisect_left(frames, first, key=_time) : bisect_right(frames, last, key=_time)
        ]
    return kept


def _thinned(frames: list[Frame], allowance: int) -> list[Frame]:
    """One frame for each tick of a clock, so that thinning again spares the old ones."""
    tick = 0.025
    while len(frames) > 1 and memory_of(frames) > allowance and tick < HEAD:
        frames, tick = list({frame.time // tick: frame for frame in frames}.values()), 2 * tick
    return frames
