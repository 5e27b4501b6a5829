"""A stream's events as records, which have a camera, a lasting id and wall-clock times."""

import time
import uuid

from geovis_edge.data.event import Event
from geovis_edge.serve.history.record import EndReason, Record


class Records:
    """An event's length is the stream's, whatever the wall clock does meanwhile."""

    def __init__(self, camera: str) -> None:
        self._camera = camera
        self.to_monotonic = 0.0
        """Add it to a time of the stream."""
        self._open: dict[int, tuple[str, float]] = {}

    def of(self, event: Event, reason: EndReason = "finished") -> Record:
        if event.id not in self._open:
            start = time.time() - time.monotonic() + event.start + self.to_monotonic
            self._open[event.id] = str(uuid.uuid4()), round(start, 3)
        is_over = event.end is not None
        id, start = self._open.pop(event.id) if is_over else self._open[event.id]
        assert event.last_seen is not None
        last_seen = round(start + event.last_seen - event.start, 3)
        return Record(
            id=id,
            camera=self._camera,
            rule=event.rule,
            label=event.label,
            target=event.target,
            person=event.person_ids[-1],
            person_ids=event.person_ids,
            confidence=event.confidence and round(event.confidence, 3),
            start_time=start,
            last_seen=last_seen,
            end_time=last_seen if is_over else None,
            end_reason=reason if is_over else None,
        )
