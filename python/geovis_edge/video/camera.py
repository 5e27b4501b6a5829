"""A live source, which a thread reads so that the consumer always gets the newest frame."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator

from av.video.frame import VideoFrame

from geovis_edge.data.frame import Frame
from geovis_edge.errors import InputError
from geovis_edge.video.decoding import Connection
from geovis_edge.video.networks import Networks
from geovis_edge.video.sampler import Sampler
from geovis_edge.video.source import Source
from geovis_edge.video.status import Status

HEARTBEAT_SECONDS = 0.5
SILENCE_SECONDS = 2.0  # a slow camera, or one that waits for a key frame, is not yet offline
FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 0.5, 10.0
MAX_LAG_SECONDS = 1.0
SLOWDOWN_SECONDS = 10.0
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
    """One pass over a live source, which goes on from `connection` if that is still open."""

    def __init__(
        self,
        source: Source,
        connection: Connection | None,
        rate: float,
        timeout: float,
        status: Status,
        closed: threading.Event,
    ) -> None:
        self._source, self._connection = source, connection
        self._rate, self._timeout = rate, timeout
        self._status, self._closed = status, closed
        self._clock = LiveClock()
        self._left = threading.Event()
        self._arrived = threading.Condition()
        self._newest: tuple[float, VideoFrame] | None = None
        self._heard = self._clock.now()
        self._trouble: str | None = None
        self._taken: deque[tuple[float, int]] = deque()  # when, and how many were dropped by then

    def frames(
        self, analyse: Callable[[float, VideoFrame], Frame], networks: Networks
    ) -> Iterator[Frame]:
        """The newest frame at each turn, analysed, and empty ones while the source is silent."""
        threading.Thread(target=self._keep_reading, name="camera", daemon=True).start()
        last = 0.0
        try:
            while not self._closed.is_set():
                with self._arrived:
                    waiting = self._arrived.wait_for(lambda: bool(self._newest), HEARTBEAT_SECONDS)
                if waiting:
                    with networks.turn():
                        moment, picture = self._take()
                        last = max(moment, last + MIN_STEP_SECONDS)
                        frame = analyse(last, picture)
                    yield frame
                elif self._clock.now() - self._heard > SILENCE_SECONDS:
                    self._status.report(self._trouble or f"{self._source.name} sends no pictures.")
                    self._status.time = last = max(self._clock.now(), last + MIN_STEP_SECONDS)
                    yield Frame(last)
        finally:
            self._left.set()

    def _take(self) -> tuple[float, VideoFrame]:
        with self._arrived:
            newest, self._newest = self._newest, None
        assert newest
        now, taken = self._clock.now(), self._taken
        taken.append((now, self._status.dropped))
        while len(taken) > 2 and now - taken[0][0] > SLOWDOWN_SECONDS:
            taken.popleft()
        self._status.slowdown = 1 + (taken[-1][1] - taken[0][1]) / max(1, len(taken) - 1)
        return newest

    def _keep_reading(self) -> None:
        pause = FIRST_RETRY_SECONDS
        while True:
            started = self._clock.now()
            self._trouble = self._read_connection()
            if self._left.is_set() or self._closed.is_set():
                return
            if self._heard > started:
                pause = FIRST_RETRY_SECONDS
            logger.warning("%s Trying again in %g s.", self._trouble, pause)
            if self._left.wait(pause):
                return
            pause = min(2 * pause, LAST_RETRY_SECONDS)
            self._status.reconnects += 1

    def _read_connection(self) -> str:
        """Read until the connection ends, and say why it did."""
        try:
            video, self._connection = (
                self._connection or Connection(self._source, self._timeout),
                None,
            )
        except InputError as error:
            return str(error)
        sampler = Sampler(self._rate, video.rate)

        def time_of(stamp: float | None) -> float:
            self._heard, self._trouble = self._clock.now(), None
            return self._clock.time_of(stamp if video.stamped else None, self._heard)

        with video:
            video.on_wait = self._wait_for_key_frame
            if video.intra_only:
                video.spare = lambda stamp: sampler.passes_over(time_of(stamp))
            for frame in video:
                if self._left.is_set() or self._closed.is_set():
                    break
                if sampler.wants(moment := time_of(frame.time)):
                    with self._arrived:
                        self._status.dropped += self._newest is not None
                        self._newest = moment, frame
                        self._arrived.notify()
        # A server that shuts down looks like the end of a file.
        return f"{self._source.name} stopped sending."

    def _wait_for_key_frame(self, reason: str) -> None:
        logger.warning(reason)
        self._trouble = reason
