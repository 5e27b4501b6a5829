"""Opens a video and decodes it, but for the frames that nobody will look at."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain
from time import monotonic, sleep
from typing import Any

import av
from av.codec.hwaccel import HWAccel, hwdevices_available
from av.container import InputContainer
from av.video.frame import VideoFrame

from geovis_edge.errors import InputError
from geovis_edge.video.pictures import Size
from geovis_edge.video.planes import quarter_turns
from geovis_edge.video.source import Source

MAX_PIXELS = 8192 * 4320
KEY_FRAME_SECONDS, MAX_KEY_FRAME_SECONDS = 2.0, 120.0  # until a word, and until giving up
HARDWARE = ("cuda", "vaapi", "videotoolbox", "d3d11va")
# Before 19, which needs Python 3.11, PyAV refuses a file whose tags are not UTF-8 unless told.
ANY_TAGS: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.partition(".")[0]) < 19 else {}
)


class Connection:
    """An open video. Iterates frames, and skips damaged packets."""

    def __init__(self, source: Source, timeout: float, threads: int = 1) -> None:
        self._source = source
        self._container = container = _open(source, timeout)
        self._stream = container.streams.video[0]
        self._codec = codec = self._stream.codec_context
        codec.thread_type, codec.thread_count = "AUTO", threads
        self._tick = float(self._stream.time_base or 0)
        self.format = container.format.name
        self.rate = float(self._stream.guessed_rate or self._stream.average_rate or 25)
        # A server may also offer a recording, which then has a length.
        self.live = not source.path and not (source.name.startswith("http") and container.duration)
        self.duration = container.duration / av.time_base if container.duration else None
        # FFmpeg makes up stamps for a format without any, such as MJPEG over HTTP.
        unstamped = container.format.flags & av.format.Flags.no_timestamps.value
        self.stamped = not unstamped and not self.format.endswith("_pipe")
        self.intra_only = codec.name == "mjpeg"
        self.spare: Callable[[float | None], bool] = lambda stamp: False
        """Whether a frame with this stamp may be left out, if no other is built on it."""
        self.on_wait: Callable[[str], None] = lambda reason: None
        self.fault: str | None = None
        """Why the end was not clean."""
        self.reached = 0.0
        """The latest stamp of any stream, since the sound may outlast the pictures."""
        self._frames: Iterator[VideoFrame] = self._decode()

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *error: object) -> None:
        self._frames = iter(())
        self._container.close()

    def __iter__(self) -> Iterator[VideoFrame]:
        return self._frames

    def seconds(self, ticks: int | None) -> float | None:
        return None if ticks is None else ticks * self._tick

    def size(self, rotate: int) -> Size:
        """As shown: upright, with square pixels. Only the first frame tells the rotation."""
        name, codec = self._source.name, self._codec
        if codec.width * codec.height > MAX_PIXELS:
            raise InputError(f"{name} is {codec.width}x{codec.height}; the limit is 8192x4320.")
        frame = next(self._frames, None)
        if frame is None:
            raise InputError(f"cannot read {name}: no frame of it can be decoded.")
        self._frames = chain([frame], self._frames)
        width, height = round(frame.width * (self._stream.sample_aspect_ratio or 1)), frame.height
        return (height, width) if quarter_turns(frame, rotate) % 2 else (width, height)

    def _decode(self) -> Iterator[VideoFrame]:
        began: float | None = monotonic() if self.live else None
        told = False
        for packet in self._packets():
            stamp = self.seconds(packet.pts)
            spare = packet.size > 0 and self.spare(stamp)
            if spare and self.intra_only:
                continue
            if self._codec.name == "h264":
                self._codec.skip_frame = "NONREF" if spare else "DEFAULT"
            try:
                for frame in self._stream.decode(packet):
                    began = None
                    if self._codec.is_hwaccel:
                        frame.colorspace = self._codec.colorspace
                        frame.color_range = self._codec.color_range
                    yield frame
            except av.FFmpegError:
                self.fault = "its last frame cannot be decoded"
            waited = 0 if began is None else monotonic() - began
            if waited > MAX_KEY_FRAME_SECONDS:
                return
            if waited > KEY_FRAME_SECONDS and not told:
                told = True
                self.on_wait(f"{self._source.name} is connected, and has yet to send a key frame.")

    def _packets(self) -> Iterator[Any]:
        while True:
            try:
                for packet in self._container.demux():
                    if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
                        ticks = stamp + (packet.duration or 0)
                        self.reached = max(self.reached, ticks * float(packet.time_base or 0))
                    if packet.stream is self._stream:
                        if packet.size:
                            self.fault = (
                                "its last frame is incomplete" if packet.is_corrupt else None
                            )
                        yield packet
            except BlockingIOError:  # macOS says so between a webcam's frames
                sleep(0.005)
                continue
            except av.FFmpegError as error:
                self.fault = error.strerror
            return


def _open(source: Source, timeout: float) -> InputContainer:
    """Its error has no cause attached, since PyAV's own hold the address with its password."""
    if source.path and not source.path.is_file():
        raise InputError(f"expected a video, but there is no file {source.name}.")
    if source.path and not source.path.stat().st_size:
        raise InputError(f"expected a video, but {source.name} is empty.")
    # PyAV's frames from hardware lose their rotation, which only recordings state.
    recorded = source.path or source.name.startswith("http")
    device, began = None if recorded else _hardware(), monotonic()
    try:
        container: InputContainer = av.open(
            source.address,
            format=source.format,
            container_options=_options(source),
            timeout=None if source.path else timeout,
            hwaccel=HWAccel(device) if device else None,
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


def _options(source: Source) -> dict[str, str]:
    if source.path:
        return {}
    options = {"analyzeduration": "500000", "fpsprobesize": "0"}
    if source.address.lower().startswith("rtsp"):
        options["rtsp_flags"] = "prefer_tcp"
    if source.format == "avfoundation":
        options["framerate"] = "30"  # its default of 29.97 is one that no webcam offers
    return options


@cache
def _hardware() -> str | None:
    """The first kind of decoder that FFmpeg was built for and that this machine has."""
    if os.environ.get("GEOVIS_DECODER") != "software":
        for device in (each for each in HARDWARE if each in hwdevices_available()):
            with suppress(av.FFmpegError, RuntimeError, NotImplementedError):
                av.CodecContext.create("h264", "r", HWAccel(device, allow_software_fallback=False))
                return device
    return None
