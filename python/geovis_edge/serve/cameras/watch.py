"""An unbroken run of one camera's frames: its stream, and the events that come of it."""

from collections.abc import Callable, Iterable, Sequence
from math import inf

from geovis_edge.data.event import Event
from geovis_edge.data.frame import Frame
from geovis_edge.data.update import Update
from geovis_edge.runtime.events import Events
from geovis_edge.runtime.stream import Stream
from geovis_edge.serve.cameras.lines import View
from geovis_edge.serve.cameras.records import Records
from geovis_edge.serve.history.record import EndReason, Record
from geovis_edge.serve.history.replay_buffer import ReplayBuffer


class Watch:
    """Passes each event to `record` when it starts, at `save_progress`, and when it ends."""

    def __init__(
        self,
        camera: str,
        view: View,
        stream: Stream,
        events: Events,
        record: Callable[[Record], None],
        replays: ReplayBuffer,
    ) -> None:
        self.view, self.stream, self.events, self.replays = view, stream, events, replays
        self.time = -inf
        self.newest: Frame | None = None
        self._records, self._record = Records(camera), record

    def push(self, frame: Frame, update: Update, arrival: float) -> bool:
        """Take the answer to a frame that came at the monotonic time `arrival`.

        Returns whether a label or an event has changed.
        """
        records, events = self._records, self.events
        if self.newest is None:
            records.to_monotonic = arrival - update.time
        self.newest, self.time = frame, update.time
        self.replays.frames.append(frame)
        if has_labels := bool(update.started or update.ended):
            self.replays.label(update.started, update.ended)
        over = events.push(update, frame)
        if has_news := bool(over or events.started):
            self._tell(over, "finished")
        # Only now, since events lie before this frame, whose clock may have jumped.
        records.to_monotonic = arrival - update.time
        return has_news or has_labels

    def switch_to(self, stream: Stream) -> None:
        """Go on with another stream. The events bridge the gap, as they do any other."""
        self._end_stream("finished")
        self.stream = stream

    def save_progress(self) -> None:
        """Record how far the open events have come: a crash would end them there."""
        self._note(self.events.ongoing, "finished")
        self.replays.trim(self.events.pending)

    def close(self, reason: EndReason) -> None:
        self._end_stream(reason)
        self._tell(self.events.close(), reason)
        self.replays.close()

    def _end_stream(self, reason: EndReason) -> None:
        update = self.stream.close()
        if update.ended:
            self.replays.label(update.started, update.ended)
            self._tell(self.events.push(update), reason)

    def _tell(self, over: Sequence[Event], reason: EndReason) -> None:
        self._note([*self.events.started, *over], reason)

    def _note(self, events: Iterable[Event], reason: EndReason) -> None:
        for event in events:
            self._record(record := self._records.of(event, reason))
            self.replays.note(record, event.start)
