"""Where a camera's frames wait for the model."""

import threading
import time
from collections import deque

from geovis_edge.data.frame import Frame
from geovis_edge.errors import InputError
from geovis_edge.serve.cameras.lines import LARGEST_MESSAGE, View, is_header, parse_header

MOST_FRAMES = 256
LONGEST_WAIT = 1.0


class Inbox:
    """One thread puts and another takes. Old frames give way, so the delay stays bounded."""

    def __init__(self, filled: threading.Event, view: View | None) -> None:
        self.view = view
        """Of the frames that come next."""
        self.dropped = 0
        self._filled = filled
        self.frames: deque[tuple[float, View, Frame | bytes]] = deque(maxlen=MOST_FRAMES)

    def put(self, frame: Frame | bytes) -> None:
        """Add a frame, or a line that is parsed only if its turn comes."""
        if self.view is None:
            raise InputError(
                "got a frame before any header. Set the camera's skeleton and size, or publish a"
                ' retained header like {"skeleton": "coco17", "size": [640, 480]}.'
            )
        self.dropped += len(self.frames) == MOST_FRAMES
        self.frames.append((time.monotonic(), self.view, frame))
        if not self._filled.is_set():
            self._filled.set()

    def put_message(self, payload: bytes, retained: bool) -> None:
        """Add the lines of an MQTT message. A retained frame is from the past, and is left out."""
        if len(payload) > LARGEST_MESSAGE:
            raise InputError(
                f"a message may have {LARGEST_MESSAGE:,} bytes, but got {len(payload):,}."
            )
        for line in payload.splitlines():
            if is_header(line):
                self.view = parse_header(line)
            elif not retained and line.strip():
                self.put(line)

    def take(self, now: float) -> tuple[float, View, Frame | bytes] | None:
        """The oldest frame that is still fresh, with its monotonic time of arrival."""
        while self.frames:
            oldest = self.frames.popleft()
            if now - oldest[0] <= LONGEST_WAIT:
                return oldest
            self.dropped += 1
        return None
