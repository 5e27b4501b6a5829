"""`read_video`: tracks from a file, a webcam or a network camera."""

from __future__ import annotations

import math
import threading
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from geovis_edge.data.chunk import Chunk
from geovis_edge.data.frame import Frame
from geovis_edge.data.tracks import Tracks
from geovis_edge.errors import InputError, needs_extra
from geovis_edge.formats.atomic import PathLike
from geovis_edge.video import coco
from geovis_edge.video.replay import Replay
from geovis_edge.video.source import Source, SourceLike
from geovis_edge.video.status import Status

if TYPE_CHECKING:
    from geovis_edge.video.appearance import Appearance
    from geovis_edge.video.detectors import Detector
    from geovis_edge.video.poses import PoseEstimator


@dataclass(frozen=True)
class VideoTracks(Tracks):
    """Tracks that are found as they are read."""

    live: bool = False
    duration: float | None = None
    """Seconds, where a recording states them."""
    status: Status = field(default_factory=Status)
    closed: threading.Event = field(default_factory=threading.Event, repr=False)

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
    rate: float = 10.0,
    objects: bool | Collection[str] = True,
    detector: Detector | PathLike | None = None,
    pose: PoseEstimator | PathLike | None = None,
    appearance: Appearance | PathLike | None = None,
    models: PathLike | None = None,
    threads: int | None = None,
    timeout: float = 5.0,
    every_frame: bool = False,
    strict: bool = True,
) -> VideoTracks:
    """Find and track the people and objects in a video.

    Args:
        source: A file, a URL such as `rtsp://...`, or a webcam's number.
        rate: Frames to analyse a second, at most.
        objects: True for things that hands handle, False for none, or the COCO classes to keep.
        detector: An ONNX file of D-FINE, RT-DETR, DETR or YOLOX, in place of the default.
        pose: An ONNX file of RTMPose, in place of the default.
        appearance: "mobilenet", "resnet50" or an ONNX file, to add feature vectors.
        models: The folder in which the default networks are kept.
        threads: For each network; all cores by default.
        timeout: Seconds of silence after which a live source is opened again.
        every_frame: Run every network on every analysed frame, which is much slower.
        strict: Raise after the last frame of a file that is cut off. Otherwise the error is only
            left in `status.error`.
    """
    with needs_extra("video"):
        from geovis_edge.video import decoding
        from geovis_edge.video.camera import Camera
        from geovis_edge.video.pipeline import Pipeline, Stages
    for name, value in {"rate": rate, "timeout": timeout, "threads": threads}.items():
        if value is not None and not 0 < value < math.inf:
            raise InputError(f"{name} must be a number above 0, but got {value}.")
    wanted = [objects] if isinstance(objects, str) else objects
    if not isinstance(wanted, bool) and not callable(detector):
        coco.check_names(wanted)
    video = Source.of(source)
    info = decoding.probe(video, timeout)
    stages = Stages.load(detector, pose, appearance, models, threads)
    skeleton, status, closed = stages.pose.skeleton, Status(), threading.Event()

    def recorded_frames() -> Iterator[Frame]:
        status.frames = status.detector_runs = 0
        pipeline = Pipeline(stages, wanted, every_frame, status)
        sampler = decoding.Sampler(rate, info.rate)
        for time, frame in (recording := decoding.Recording(video, timeout)):
            if closed.is_set():
                break
            if sampler.wants(time):
                status.time = time
                yield pipeline.analyse(time, decoding.as_picture(frame, info.size))
        status.error = recording.error

    # A frame costs milliseconds to find, so nothing is gained by making the consumer wait for more.
    replay = Replay(lambda: (Chunk.from_frames([f], skeleton) for f in recorded_frames()))

    def recorded_chunks() -> Iterator[Chunk]:
        yield from replay()
        if strict and status.error:
            raise status.error

    def live_chunks() -> Iterator[Chunk]:
        pipeline = Pipeline(stages, wanted, every_frame, status)
        for time, frame in Camera(
            video, decoding.Sampler(rate, info.rate), timeout, status, closed
        ):
            status.time = time
            if frame is None:
                pipeline.interrupt()
                found = Frame(time)
            else:
                found = pipeline.analyse(time, decoding.as_picture(frame, info.size))
            yield Chunk.from_frames([found], skeleton)

    chunks = live_chunks if info.live else recorded_chunks
    return VideoTracks(
        skeleton, info.size, chunks, video.name, info.live, info.duration, status, closed
    )
