"""The frames of a recording with their times, which start at 0 and rise whatever it states."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from av.video.frame import VideoFrame

from geovis_edge.errors import InputError
from geovis_edge.video.decoding import Connection
from geovis_edge.video.sampler import Sampler
from geovis_edge.video.source import Source

LEAP_SECONDS = 1.0
MISSING_SECONDS = 1.0  # a file that ends this much before its stated length is cut off
MAX_STRAYS = 12  # frames in a row whose stamps may be wrong
REORDERED_FRAMES = 16  # at most, in H.264
DECODING_ORDER = ("avi", "asf")  # they stamp packets in the order of decoding, not of showing

Stamped = tuple[float | None, VideoFrame]


class Recording:
    """Iterates (time, frame), at `rate` or all. Afterwards, `error` says if the file is cut off."""

    def __init__(
        self, source: Source, timeout: float, rate: float | None = None, threads: int = 0
    ) -> None:
        self._source, self._timeout, self._rate, self._threads = source, timeout, rate, threads
        self.error: InputError | None = None

    def __iter__(self) -> Iterator[tuple[float, VideoFrame]]:
        with Connection(self._source, self._timeout, self._threads) as video:
            sampler = Sampler(self._rate, video.rate) if self._rate else None
            period = 1 / video.rate
            time, origin = -period, None
            recent: deque[float] = deque(maxlen=REORDERED_FRAMES)

            def spare(stamp: float | None) -> bool:
                if sampler is None or stamp is None:
                    return False
                earlier = max((each for each in recent if each < stamp), default=None)
                recent.append(stamp)
                if (
                    origin is None
                    or earlier is None
                    or not 0 < stamp - origin - time < LEAP_SECONDS
                ):
                    return False
                return sampler.passes_over(stamp - origin, earlier - origin)

            if video.intra_only or (video.stamped and video.format not in DECODING_ORDER):
                video.spare = spare
            for stamp, frame in _without_strays(_stamped(video), period):
                if stamp is not None and (origin is None or stamp - origin < time - LEAP_SECONDS):
                    origin = stamp - (time + period)  # the start, or recordings joined end to end
                moment = time + period if stamp is None or origin is None else stamp - origin
                if moment > time:
                    time = moment
                    if sampler is None or sampler.wants(round(time, 6)):
                        yield round(time, 6), frame
        fault, path = video.fault, self._source.path
        if path and video.format == "gif" and not _ends_like_a_gif(path):
            fault = "its end mark is missing"
        if video.duration and video.reached < video.duration - MISSING_SECONDS:
            fault = f"it should last {video.duration:.1f} s"
        if fault:
            self.error = InputError(
                f"{self._source.name} is cut off at {time + period:.1f} s: {fault}."
            )


def _stamped(video: Connection) -> Iterator[Stamped]:
    by_decoding = video.format in DECODING_ORDER and not video.intra_only
    for frame in video:
        yield video.seconds(frame.dts if by_decoding else frame.pts), frame


def _without_strays(frames: Iterator[Stamped], period: float) -> Iterator[Stamped]:
    """Mend a stamp that leaps, if one soon after it goes on from where the last left off."""
    ahead: deque[Stamped] = deque()
    last = None
    while item := ahead.popleft() if ahead else next(frames, None):
        stamp, frame = item
        if stamp is not None and last is not None and abs(stamp - last) > LEAP_SECONDS + period:
            ahead.extend(islice(frames, MAX_STRAYS - len(ahead)))
            reach = LEAP_SECONDS + MAX_STRAYS * period
            for steps, (later, _) in enumerate(ahead, start=2):
                if (
                    later is not None
                    and 0 < later - last < reach
                    and not 0 <= later - stamp < reach
                ):
                    stamp = last + (later - last) / steps
                    break
        last = last if stamp is None else stamp
        yield stamp, frame


def _ends_like_a_gif(path: Path) -> bool:
    """A GIF states no length, so only its last byte tells that it is whole."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 1024))
        return file.read().rstrip(b"\0\r\n ").endswith(b";")
