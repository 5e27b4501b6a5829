"""Writes a video with the tracks and their labels drawn on it."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import chain
from pathlib import Path

import numpy as np

from geovis_edge._engine import TIME_TOLERANCE
from geovis_edge.data.frame import Frame
from geovis_edge.data.timeline import Timeline
from geovis_edge.data.tracks import Tracks
from geovis_edge.data.zone import Zone
from geovis_edge.errors import InputError, needs_extra
from geovis_edge.formats.atomic import PathLike, atomic_output, check_output
from geovis_edge.video.reader import VideoTracks
from geovis_edge.video.source import Source

with needs_extra("video"):
    import av
    from PIL import Image

    from geovis_edge.video.decoding import Connection
    from geovis_edge.video.painter import Painter
    from geovis_edge.video.planes import as_picture
    from geovis_edge.video.recording import Recording

CONTAINERS = (".mp4", ".mov", ".mkv")
BACKGROUND = "#20262d"
MIN_SIDE, MAX_SIDE = 640, 1920  # of the longer side, so that tags are legible and files small
HOLD_SECONDS = 0.5  # how long a frame of the tracks stays on the pictures after it
TIME_BASE = Fraction(1, 1000)
TIMEOUT_SECONDS = 10.0


def check_overlay(path: PathLike, tracks: Tracks) -> None:
    """Refuse what `write_overlay` would, before time is spent on the tracks."""
    if Path(path).suffix.lower() not in CONTAINERS:
        raise InputError(f"an overlay's name ends in {', '.join(CONTAINERS)}, but got {path}.")
    if isinstance(tracks, VideoTracks) and tracks.live:
        raise InputError(f"an overlay needs a recording, but {tracks.source} is live.")
    check_output(path, [tracks.source])


def write_overlay(
    path: PathLike,
    tracks: Tracks,
    timeline: Timeline,
    zones: Sequence[Zone] = (),
    video: PathLike | None = None,
) -> None:
    """Draw on `video`, the recording that the tracks came from, or on a plain background."""
    check_overlay(path, tracks)
    scale = min(max(*tracks.size, MIN_SIDE), MAX_SIDE) / max(tracks.size)
    width, height = (2 * max(1, round(side * scale / 2)) for side in tracks.size)
    size = width, height
    painter = Painter(tracks, timeline, zones, size)
    scenes = _on_plain(tracks, size) if video is None else _on_video(tracks, size, video, path)
    first = next(scenes, None)
    if first is None:
        raise InputError(f"{tracks.source} has no frames to draw.")

    with atomic_output(path) as draft, av.open(f"file:{draft}", "w") as container:
        stream = container.add_stream("h264", options={"preset": "veryfast", "crf": "21"})
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = width, height, "yuv420p"
        codec.time_base = TIME_BASE
        codec.max_b_frames = 0  # reordering confuses players at uneven rates
        last = -1
        for time, picture, frame in chain([first], scenes):
            if (stamp := round((time - first[0]) / TIME_BASE)) > last:
                painter.paint(picture, frame)
                painted = av.VideoFrame.from_ndarray(np.asarray(picture), "rgb24")
                painted.pts, painted.time_base, last = stamp, TIME_BASE, stamp
                container.mux(stream.encode(painted))
        container.mux(stream.encode())


_Scenes = Iterator[tuple[float, Image.Image, Frame]]


def _on_plain(tracks: Tracks, size: tuple[int, int]) -> _Scenes:
    for frame in tracks:
        yield frame.time, Image.new("RGB", size, BACKGROUND), frame


def _on_video(tracks: Tracks, size: tuple[int, int], video: PathLike, path: PathLike) -> _Scenes:
    source = Source.of(video)
    with Connection(source, TIMEOUT_SECONDS) as connection:
        live = connection.live
    if live:
        raise InputError(f"an overlay needs a recording, but {source.name} is live.")
    check_output(path, [video])
    frames, rotate = iter(tracks), tracks.rotate if isinstance(tracks, VideoTracks) else 0
    current, coming = Frame(-math.inf), next(frames, None)
    for time, picture in Recording(source, TIMEOUT_SECONDS):
        while coming is not None and coming.time <= time + TIME_TOLERANCE:
            current, coming = coming, next(frames, None)
        shown = current if time - current.time <= HOLD_SECONDS else Frame(time)
        yield time, as_picture(picture, size, rotate).image(), shown
