"""Opens a video, and decodes a recording into timed, upright pictures."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any

import av
from av.container import InputContainer
from av.video.frame import VideoFrame
from av.video.stream import VideoStream
from PIL import Image

from geovis_edge.errors import InputError
from geovis_edge.video.source import Source

MAX_PIXELS = 8192 * 4320
MISSING_SECONDS = 1.0  # a file that ends this much before its stated length is cut off
NETWORK_OPTIONS = {"rtsp_flags": "prefer_tcp", "analyzeduration": "500000", "fpsprobesize": "0"}
# Before 19, which needs Python 3.11, PyAV refuses a file whose tags are not UTF-8 unless told.
ANY_TAGS: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.partition(".")[0]) < 19 else {}
)


@dataclass(frozen=True)
class VideoInfo:
    size: tuple[int, int]
    """As shown: upright, with square pixels."""
    rate: float
    duration: float | None
    live: bool


def open_video(source: Source, timeout: float) -> InputContainer:
    """Its error has no cause attached, since PyAV's own hold the address with its password."""
    if source.path and not source.path.is_file():
        raise InputError(f"expected a video, but there is no file {source.name}.")
    if source.path and not source.path.stat().st_size:
        raise InputError(f"expected a video, but {source.name} is empty.")
    began = monotonic()
    try:
        container: InputContainer = av.open(
            source.address,
            format=source.format,
            container_options={} if source.path else NETWORK_OPTIONS,
            timeout=None if source.path else timeout,
            **ANY_TAGS,
        )
    except av.FFmpegError as error:
        reason = error.strerror
        if source.path and isinstance(error, av.InvalidDataError | EOFError):
            reason = "it is not a video, or it was cut off before its index"
        elif monotonic() - began >= timeout:
            reason = f"no answer in {timeout:g} s"
    else:
        cover = av.stream.Disposition.attached_pic
        if all(cover in stream.disposition for stream in container.streams.video):
            reason = "it has sound but no video" if container.streams.audio else "it has no video"
        elif container.streams.video[0].codec_context:
            return container
        else:  # decoding it would crash an older PyAV
            reason = "FFmpeg has no decoder for its codec"
        container.close()
    raise InputError(f"cannot read {source.name}: {reason}.")


def probe(source: Source, timeout: float) -> VideoInfo:
    """Decodes the first frame, which alone tells the rotation."""
    with open_video(source, timeout) as container:
        stream = container.streams.video[0]
        codec = stream.codec_context
        if codec.width * codec.height > MAX_PIXELS:
            raise InputError(
                f"{source.name} is {codec.width}x{codec.height}; the limit is 8192x4320."
            )
        frame = next(iter(Decoder(container)), None)
        if frame is None:
            raise InputError(f"cannot read {source.name}: no frame of it can be decoded.")
        width, height = round(frame.width * (stream.sample_aspect_ratio or 1)), frame.height
        size = (height, width) if _quarter_turns(frame) % 2 else (width, height)
        # A server may also offer a recording, which then has a length.
        live = not source.path and not (source.name.startswith("http") and container.duration)
        return VideoInfo(size, _rate(stream), None if live else _duration(container), live)


class Decoder:
    """Iterates frames, and skips damaged packets. `fault` says why the end was not clean."""

    def __init__(self, container: InputContainer) -> None:
        self._container = container
        self.fault: str | None = None
        self.reached = 0.0
        """The latest stamp of any stream, since the sound may outlast the pictures."""

    def __iter__(self) -> Iterator[VideoFrame]:
        stream = self._container.streams.video[0]
        try:
            for packet in self._container.demux():
                if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
                    ticks = stamp + (packet.duration or 0)
                    self.reached = max(self.reached, float(ticks * (packet.time_base or 0)))
                if packet.stream is not stream:
                    continue
                if packet.size:
                    self.fault = "its last frame is incomplete" if packet.is_corrupt else None
                try:
                    yield from stream.decode(packet)
                except av.FFmpegError:
                    self.fault = "its last frame cannot be decoded"
        except av.FFmpegError as error:
            self.fault = error.strerror


class Recording:
    """Iterates (time, frame) from time 0. Afterwards, `error` says if the file is cut off."""

    def __init__(self, source: Source, timeout: float) -> None:
        self._source, self._timeout = source, timeout
        self.error: InputError | None = None

    def __iter__(self) -> Iterator[tuple[float, VideoFrame]]:
        with open_video(self._source, self._timeout) as container:
            stream = container.streams.video[0]
            period, duration = 1 / _rate(stream), _duration(container)
            stream.codec_context.thread_type = "AUTO"
            time, origin = -period, math.inf
            for frame in (decoder := Decoder(container)):
                stamp = frame.time if frame.pts is not None else None
                if stamp is not None and stamp - origin < time - MISSING_SECONDS:
                    origin = stamp - (time + period)  # the start, or recordings joined end to end
                moment = time + period if stamp is None else stamp - origin
                if moment > time:
                    time = moment
                    yield round(time, 6), frame
            fault, path = decoder.fault, self._source.path
            if path and container.format.name == "gif" and not _ends_like_a_gif(path):
                fault = "its end mark is missing"
        if duration and decoder.reached < duration - MISSING_SECONDS:
            fault = f"it should last {duration:.1f} s"
        if fault:
            self.error = InputError(
                f"{self._source.name} is cut off at {time + period:.1f} s: {fault}."
            )


class Sampler:
    """Picks the frames nearest to a steady rate. Each keeps its true time."""

    def __init__(self, rate: float, source_rate: float) -> None:
        self._period = 1 / rate
        self._slack = 0.5 / max(rate, source_rate)
        self._due = float("-inf")

    def wants(self, time: float) -> bool:
        if time < self._due - self._slack:
            return False
        self._due = (self._due if time - self._due < self._period / 2 else time) + self._period
        return True


def as_picture(frame: VideoFrame, size: tuple[int, int]) -> Image.Image:
    """Upright RGB of `size`, even if the source has changed its own."""
    turns = _quarter_turns(frame)
    width, height = size[::-1] if turns % 2 else size
    picture = Image.fromarray(frame.to_ndarray(width=width, height=height, format="rgb24"))
    return picture.rotate(90 * turns, expand=True) if turns else picture


def _quarter_turns(frame: VideoFrame) -> int:
    return round(frame.rotation / 90) % 4


def _rate(stream: VideoStream) -> float:
    return float(stream.guessed_rate or stream.average_rate or 25)


def _duration(container: InputContainer) -> float | None:
    return container.duration / av.time_base if container.duration else None


def _ends_like_a_gif(path: Path) -> bool:
    """A GIF states no length, so only its last byte tells that it is whole."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 1024))
        return file.read().rstrip(b"\0\r\n ").endswith(b";")
