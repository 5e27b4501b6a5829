"""`read_video`: tracks from a file, a webcam or a network camera."""

from __future__ import annotations

import logging
import math
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from geovis_edge.data.chunk import Chunk
from geovis_edge.data.frame import Frame
from geovis_edge.data.tracks import Tracks
from geovis_edge.errors import InputError, needs_extra
from geovis_edge.formats.atomic import PathLike
from geovis_edge.video import coco
from geovis_edge.video.networks import Networks
from geovis_edge.video.replay import Replay
from geovis_edge.video.source import Source, SourceLike
from geovis_edge.video.status import Status

if TYPE_CHECKING:
    from av.video.frame import VideoFrame

    from geovis_edge.video.appearance import Appearance
    from geovis_edge.video.detectors import Detector
    from geovis_edge.video.poses import PoseEstimator

RATE = 10.0

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class VideoTracks(Tracks):
    """Tracks that are found as they are read."""

    live: bool = False
    duration: float | None = None
    """Seconds, where a recording states them."""
    status: Status = field(default_factory=Status)
    closed: threading.Event = field(default_factory=threading.Event, repr=False)
    rotate: int = 0

    def close(self) -> None:
        """End the pass after the frame in hand. Any thread may call it."""
        self.closed.set()

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        if self.live:
            raise TypeError(f"{self.source} is live, and has no length.")
        return super().__len__()


def read_video(
    source: SourceLike,
    *,
    rate: float = RATE,
    objects: bool | Collection[str] = True,
    detector: Detector | PathLike | None = None,
    pose: PoseEstimator | PathLike | None = None,
    appearance: Appearance | PathLike | None = None,
    models: PathLike | None = None,
    threads: int | None = None,
    networks: Networks | None = None,
    rotate: int = 0,
    timeout: float = 5.0,
    frozen_after: float = 0.0,
    every_frame: bool = False,
    strict: bool = True,
) -> VideoTracks:
    """Find and track the people and objects in a video.

    Args:
        source: A file, a URL such as `rtsp://...`, or a webcam's number.
        rate: Frames to analyse a second, at most.
        objects: True for things that hands handle, False for none, or the COCO classes to keep.
        detector: "auto", "yolox-nano", "detr", or an ONNX file of YOLOX or the DETR family.
        pose: "auto", "movenet", "blazepose", or an ONNX file of RTMPose, RTMO or YOLO-pose.
        appearance: "mobilenet", "resnet50" or an ONNX file, to add feature vectors.
        models: The folder in which the named networks are kept.
        threads: For decoding and for each network; all cores by default.
        networks: Networks and threads that are shared with other cameras, in place of `threads`.
        rotate: Degrees clockwise that make the picture upright: 0, 90, 180 or 270.
        timeout: Seconds of silence after which a live source is opened again.
        frozen_after: Seconds of the very same picture after which the source counts as offline;
            0 for never.
        every_frame: Run every network on every analysed frame, which is much slower.
        strict: Raise after the last frame of a file that is cut off. Otherwise the error is only
            left in `status.error`.
    """
    with needs_extra("video"):
        from geovis_edge.video.camera import Camera
        from geovis_edge.video.decoding import Connection
        from geovis_edge.video.pipeline import Pipeline
        from geovis_edge.video.planes import as_picture
        from geovis_edge.video.recording import Recording
    for name, value in {"rate": rate, "timeout": timeout}.items():
        if not 0 < value < math.inf:
            raise InputError(f"{name} must be a number above 0, but got {value}.")
    if rotate not in (0, 90, 180, 270):
        raise InputError(f"rotate is 0, 90, 180 or 270 degrees clockwise, but got {rotate}.")
    wanted = [objects] if isinstance(objects, str) else objects
    if not isinstance(wanted, bool) and not callable(detector):
        coco.check_names(wanted)
    video, shared = Source.of(source), networks or Networks(threads, cameras=1)
    with ExitStack() as cleanup:
        connection = cleanup.enter_context(Connection(video, timeout))
        connection.on_wait = logger.warning
        size = connection.size(rotate)
        stages = shared.stages(detector, pose, appearance, models, bool(wanted))
        if live := connection.live:
            cleanup.pop_all()  # A second connection would wait for a second key frame.
    unread = [connection] if live else []
    skeleton, status, closed = stages.pose.skeleton, Status(), threading.Event()

    def new_pass() -> Callable[[float, VideoFrame], Frame]:
        pipeline = Pipeline(stages, wanted, status, every_frame, frozen_after)
        return lambda time, frame: pipeline.analyse(time, as_picture(frame, size, rotate))

    def recorded_frames() -> Iterator[Frame]:
        status.frames = status.detector_runs = 0
        analyse = new_pass()
        for time, picture in (recording := Recording(video, timeout, rate, shared.threads_each)):
            if closed.is_set():
                break
            with shared.turn():
                frame = analyse(time, picture)
            yield frame
        status.error = recording.error
        status.report(None)

    def as_chunks(frames: Iterator[Frame]) -> Iterator[Chunk]:
        """A frame costs milliseconds to find, so the consumer is not made to wait for more."""
        return (Chunk.from_frames([frame], skeleton) for frame in frames)

    replay = Replay(lambda: as_chunks(recorded_frames()))

    def recorded_chunks() -> Iterator[Chunk]:
        yield from replay()
        if strict and status.error:
            raise status.error

    def live_chunks() -> Iterator[Chunk]:
        camera = Camera(video, unread.pop() if unread else None, rate, timeout, status, closed)
        return as_chunks(camera.frames(new_pass(), shared))

    return VideoTracks(
        skeleton,
        size,
        live_chunks if live else recorded_chunks,
        video.name,
        live=live,
        duration=None if live else connection.duration,
        status=status,
        closed=closed,
        rotate=rotate,
    )
