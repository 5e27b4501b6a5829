"""Gives the events of one stream an id, a confidence and wall-clock times."""

import time
import uuid
from collections.abc import Callable, Sequence
from math import inf

from msgspec.structs import replace

from geovis_edge.data.timeline import Segment
from geovis_edge.data.update import Update
from geovis_edge.runtime.events import Event, Events
from geovis_edge.serve.record import EndReason, Record

# The segments from which confidences come: of open events, and of those that may yet start.
_MOST_SEGMENTS = 256
_UNDECIDED_SECONDS = 60.0


class Visits:
    """Passes each event to `record` when it starts, at `save_progress`, and when it ends."""

    def __init__(
        self, camera: str, rules: Sequence[Events], record: Callable[[Record], None]
    ) -> None:
        self._camera, self._record = camera, record
        self._rules, self._labels = rules, {events.label for events in rules}
        self._segments: dict[tuple[str, float], Segment] = {}
        self._open: list[tuple[Event, Record]] = []
        self._now = -inf
        self._to_monotonic = 0.0

    @property
    def in_use(self) -> set[str]:
        return {str(target) for events in self._rules for target in events.in_use}

    def push(self, update: Update, arrival: float) -> None:
        """Take the update for a frame that came at the monotonic time `arrival`."""
        if self._now == -inf:
            self._to_monotonic = arrival - update.time
        self._take(update, "finished")
        # Only now, since events lie before this frame, whose clock may have jumped.
        self._to_monotonic = arrival - update.time

    def close(self, update: Update, reason: EndReason) -> None:
        """Take the stream's last update, and end every event."""
        if self._now > -inf:
            self._take(update, reason)
            for events in self._rules:
                self._tell(events, events.close(), reason)

    def save_progress(self) -> None:
        """Record how far the open events have come: a crash would end them there."""
        for events in self._rules if self._open else ():
            for event in events.ongoing:
                self._record(self._updated(event))
        needed = min([self._now - _UNDECIDED_SECONDS, *(event.start for event, _ in self._open)])
        self._segments = {
            key: s for key, s in self._segments.items() if s.end is None or s.end >= needed
        }

    def _take(self, update: Update, reason: EndReason) -> None:
        self._now = update.time
        for segment in (*update.started, *update.ended):
            if segment.entity == "person" and segment.label in self._labels:
                self._segments[str(segment.id), segment.start] = segment
                if len(self._segments) > _MOST_SEGMENTS:
                    self._forget_a_segment()
        for events in self._rules:
            if (ended := events.push(update)) or events.started:
                self._tell(events, ended, reason)

    def _forget_a_segment(self) -> None:
        if ended := next((k for k, s in self._segments.items() if s.end is not None), None):
            del self._segments[ended]

    def _tell(self, events: Events, ended: Sequence[Event], reason: EndReason) -> None:
        for event in events.started:
            start = round(time.time() - time.monotonic() + event.start + self._to_monotonic, 3)
            record = Record(
                id=str(uuid.uuid4()),
                camera=self._camera,
                label=event.label,
                target=event.target,
                person=event.person_ids[-1],
                person_ids=event.person_ids,
                confidence=None,
                start_time=start,
                last_seen=start,
            )
            self._open.append((event, record))
            self._record(self._updated(event))
        for event in ended:
            record = self._updated(event)
            self._open = [pair for pair in self._open if pair[1].id != record.id]
            self._record(replace(record, end_time=record.last_seen, end_reason=reason))

    def _updated(self, event: Event) -> Record:
        """The event's record as it stands. Its length is the stream's, whatever the clock does."""
        people = set(map(str, event.person_ids))
        # Two people may start on one target in the same step.
        _, record = max(
            (pair for pair in self._open if _identity(pair[0]) == _identity(event)),
            key=lambda pair: not people.isdisjoint(map(str, pair[0].person_ids)),
        )
        last, seconds, weighted = event.start, 0.0, 0.0
        for (person, _), segment in self._segments.items():
            end = self._now if segment.end is None else segment.end
            within = event.start <= segment.start < (inf if event.end is None else event.end)
            if within and person in people and _identity(segment)[:2] == _identity(event)[:2]:
                last = max(last, end)
                seconds += end - segment.start
                weighted += (end - segment.start) * (segment.confidence or 0)
        length = (last if event.end is None else event.end) - event.start
        return replace(
            record,
            person=event.person_ids[-1],
            person_ids=event.person_ids,
            confidence=round(weighted / seconds, 3) if seconds else None,
            last_seen=round(record.start_time + length, 3),
        )


def _identity(span: Event | Segment) -> tuple[str, str | None, float]:
    return span.label, None if span.target is None else str(span.target), span.start
