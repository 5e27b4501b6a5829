"""Turns one camera's pictures into frames: follow, detect when needed, identify, describe."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from geovis_edge.data.frame import Frame
from geovis_edge.formats.atomic import PathLike
from geovis_edge.tracking.boxes import Boxes
from geovis_edge.video.appearance import Appearance, CropFeatures
from geovis_edge.video.detectors import Detector, detector_for
from geovis_edge.video.models.store import model_file
from geovis_edge.video.motion import Schedule, Thumbnail
from geovis_edge.video.network import Network, gpu_providers
from geovis_edge.video.objects import Objects
from geovis_edge.video.people import People
from geovis_edge.video.poses import PoseEstimator, estimator_for
from geovis_edge.video.status import Status

REFRESH_SECONDS = 3.0
REFRESH_SECONDS_WITHOUT_OBJECTS = 5.0


@dataclass(frozen=True)
class Stages:
    detector: Detector
    pose: PoseEstimator
    appearance: Appearance | None

    @classmethod
    def load(
        cls,
        detector: Detector | PathLike | None,
        pose: PoseEstimator | PathLike | None,
        appearance: Appearance | PathLike | None,
        folder: PathLike | None,
        threads: int | None,
    ) -> "Stages":
        """Open the files that are named, and the defaults of the rest."""
        if pose is None:
            pose = model_file("blazepose", folder)
        if not callable(pose):
            pose = estimator_for(Network(pose, threads))
        if appearance in ("mobilenet", "resnet50"):
            appearance = model_file(str(appearance), folder)
        if appearance is not None and not callable(appearance):
            appearance = CropFeatures(Network(appearance, threads))
        if detector is None:
            detector = model_file("detr" if gpu_providers() else "detr-int8", folder)
        if not callable(detector):
            detector = detector_for(Network(detector, threads))
        return cls(detector, pose, appearance)


class Pipeline:
    """Holds the state of one pass."""

    def __init__(
        self, stages: Stages, objects: bool | Collection[str], every_frame: bool, status: Status
    ) -> None:
        self._stages, self._every_frame, self._status = stages, every_frame, status
        self._reads_objects = bool(objects)
        self._people = People(stages.pose, skip_still=not every_frame)
        self._objects = Objects(objects)
        self._schedule = Schedule(REFRESH_SECONDS if objects else REFRESH_SECONDS_WITHOUT_OBJECTS)

    def interrupt(self) -> None:
        """After a gap in the pictures, nobody is where they were."""
        self._people.followed.clear()
        self._schedule.restart()

    def analyse(self, time: float, picture: Image.Image) -> Frame:
        people, objects = self._people, self._objects
        thumbnail = Thumbnail(picture)
        people.follow(time, picture, thumbnail)
        objects.follow(time, picture, thumbnail)
        reaches = (person.reach for person in people.followed)
        unsettled = people.unsettled or objects.unsettled
        detect = self._every_frame or self._schedule.due(time, thumbnail, reaches, unsettled)
        if detect:
            found = self._stages.detector(picture)
            people.correct(time, picture, thumbnail, found[found.names == "person"])
            objects.correct(time, picture, thumbnail, found[found.names != "person"])
            self._schedule.detected(time, thumbnail, (person.reach for person in people.followed))
            self._status.detector_runs += 1

        present, things = people.identify(time, detect), objects.visible()
        self._status.frames += 1
        self._status.picture = picture
        self._status.people = people.count
        self._status.objects = objects.tracker.count if self._reads_objects else None
        return Frame(
            time,
            np.array([person.pose.keypoints for person in present.values()]),
            list(present),
            np.array([thing.box for thing in things]),
            [thing.id for thing in things],
            [thing.name for thing in things],
            self._describe(picture, [person.box for person in present.values()]),
            self._describe(picture, [thing.box for thing in things]),
        )

    def _describe(self, picture: Image.Image, boxes: list[Boxes]) -> NDArray[np.float32] | None:
        describe = self._stages.appearance
        return describe(picture, np.array(boxes)) if describe and boxes else None
