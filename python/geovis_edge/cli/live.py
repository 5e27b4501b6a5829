"""Following a camera until the user stops."""

from collections.abc import Callable
from contextlib import suppress

from rich.console import Console

from geovis_edge.cli.stopping import uninterrupted
from geovis_edge.cli.tables import print_line
from geovis_edge.data.event import Event
from geovis_edge.data.frame import Frame
from geovis_edge.data.timeline import Segment, Timeline
from geovis_edge.errors import InputError
from geovis_edge.runtime.events import Events
from geovis_edge.runtime.stream import Stream
from geovis_edge.video import VideoTracks


def follow(
    camera: VideoTracks, open_stream: Callable[[], Stream], rules: Events | None
) -> tuple[Timeline, list[Event]]:
    """Print each person's segment, and each event, as it ends. An error goes to `camera.status`."""
    stream, console, is_open = open_stream(), Console(), False
    segments: list[Segment] = []
    events: list[Event] = []

    def step(frame: Frame | None) -> list[str]:
        """Without a frame, end all that is open. Returns the lines to print."""
        nonlocal stream, is_open
        if frame is None and not is_open:
            return []
        update = stream.close() if frame is None else stream.push(frame)
        over = rules.push(update, frame) if rules else []
        if not (is_open := frame is not None):
            over += rules.close() if rules else []
            stream = open_stream()
        segments.extend(update.ended)
        events.extend(over)
        people = (s for s in update.ended if s.entity == "person")
        return [_line(s, f"person {s.id}  {s.label}") for s in people] + [
            _line(event, f"event {event.rule}") for event in over
        ]

    with suppress(KeyboardInterrupt):
        try:
            for frame in camera:
                with uninterrupted():
                    lines = step(frame if camera.status.online else None)
                for line in lines:
                    print_line(console, line)
        except InputError as error:  # What was seen until now is still written.
            camera.status.error = error
    step(None)
    return Timeline(segments), sorted(events, key=lambda event: (event.start, event.rule))


def _line(span: Segment | Event, what: str) -> str:
    target = "" if span.target is None else f" {span.target}"
    return f"{span.start:.1f} to {span.end:.1f}  {what}{target}"
