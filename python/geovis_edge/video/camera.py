"""A live source, which a thread reads so that the consumer always gets the newest frame."""

import logging
import threading
import time
from collections.abc import Iterator

from av.video.frame import VideoFrame

from geovis_edge.errors import InputError
from geovis_edge.video.decoding import Decoder, Sampler, open_video
from geovis_edge.video.source import Source
from geovis_edge.video.status import Status

HEARTBEAT_SECONDS = 0.5
SILENCE_SECONDS = 2.0  # a slow camera, or one that waits for a key frame, is not yet offline
FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 0.5, 10.0
MAX_LAG_SECONDS = 1.0
MIN_STEP_SECONDS = 0.002  # a stream takes times within 1 ms for the same

logger = logging.getLogger(__name__)


class LiveClock:
    """Unix times that keep the camera's own spacing, whatever its stamps or the system clock do."""

    def __init__(self) -> None:
        self._epoch = time.time() - time.monotonic()
        self._offset = float("inf")

    def now(self) -> float:
        return self._epoch + time.monotonic()

    def time_of(self, stamp: float | None, arrival: float) -> float:
        if stamp is None:
            return arrival
        if not 0 <= arrival - (stamp + self._offset) <= MAX_LAG_SECONDS:
            self._offset = arrival - stamp
        return stamp + self._offset


class Camera:
    """Iterates (time, frame), with None for the frame while the source is silent."""

    def __init__(
        self,
        source: Source,
        sampler: Sampler,
        timeout: float,
        status: Status,
        closed: threading.Event,
    ) -> None:
        self._source, self._sampler, self._timeout = source, sampler, timeout
        self._status, self._closed = status, closed
        self._clock = LiveClock()
        self._left = threading.Event()
        self._arrived = threading.Condition()
        self._newest: tuple[float, VideoFrame] | None = None
        self._heard = self._clock.now()

    def __iter__(self) -> Iterator[tuple[float, VideoFrame | None]]:
        threading.Thread(target=self._keep_reading, name="camera", daemon=True).start()
        last = 0.0
        try:
            while not self._closed.is_set():
                with self._arrived:
                    self._arrived.wait_for(lambda: self._newest, HEARTBEAT_SECONDS)
                    newest, self._newest = self._newest, None
                if newest or self._clock.now() - self._heard > SILENCE_SECONDS:
                    moment, frame = newest or (self._clock.now(), None)
                    self._status.online = frame is not None
                    last = max(moment, last + MIN_STEP_SECONDS)
                    yield last, frame
        finally:
            self._left.set()

    def _keep_reading(self) -> None:
        pause = FIRST_RETRY_SECONDS
        while True:
            started = self._clock.now()
            reason = self._read_connection()
            if self._left.is_set() or self._closed.is_set():
                return
            if self._heard > started:
                pause = FIRST_RETRY_SECONDS
            logger.warning("%s Trying again in %g s.", reason, pause)
            if self._left.wait(pause):
                return
            pause = min(2 * pause, LAST_RETRY_SECONDS)
            self._status.reconnects += 1

    def _read_connection(self) -> str:
        """Read until the connection ends, and say why it did."""
        try:
            container = open_video(self._source, self._timeout)
        except InputError as error:
            return str(error)
        with container:
            for frame in Decoder(container):
                if self._left.is_set() or self._closed.is_set():
                    break
                self._heard = self._clock.now()
                moment = self._clock.time_of(frame.time, self._heard)
                if self._sampler.wants(moment):
                    with self._arrived:
                        self._status.dropped += self._newest is not None
                        self._newest = moment, frame
                        self._arrived.notify()
        # A server that shuts down looks like the end of a file.
        return f"{self._source.name} stopped sending."
