"""Turns one camera's pictures into frames: detect when needed, follow, identify, describe."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from geovis_edge.data.frame import Frame
from geovis_edge.tracking.boxes import Boxes
from geovis_edge.video.motion import Thumbnail
from geovis_edge.video.objects import Objects
from geovis_edge.video.one_stage import OneStage
from geovis_edge.video.people import People
from geovis_edge.video.pictures import Picture
from geovis_edge.video.schedule import Schedule
from geovis_edge.video.search import Search, merged
from geovis_edge.video.stages import Stages
from geovis_edge.video.status import Status

NOWHERE = np.empty((0, 4))
# Seconds between detections: while something is in doubt, and while only known people move.
LIGHT_PACE, HEAVY_PACE = (0.35, 1.0), (0.5, 3.0)


class Pipeline:
    """Holds the state of one pass."""

    def __init__(
        self,
        stages: Stages,
        objects: bool | Collection[str],
        status: Status,
        every_frame: bool = False,
        frozen_after: float = 0.0,
    ) -> None:
        self._stages, self._status = stages, status
        self._every_frame, self._frozen_after = every_frame, frozen_after
        pose = stages.pose
        self._one_stage = pose if isinstance(pose, OneStage) else None
        self._people = People(None if isinstance(pose, OneStage) else pose, not every_frame)
        self._objects = Objects(objects) if objects else None
        close = stages.detector.close if stages.detector else None
        self._search = Search(close) if close and not self._one_stage else None
        self._schedule = Schedule(*(LIGHT_PACE if close else HEAVY_PACE))
        self._any_motion = Schedule(0, 0)
        self._last_change: tuple[float, Thumbnail] | None = None

    def analyse(self, time: float, picture: Picture) -> Frame:
        people, objects, status = self._people, self._objects, self._status
        thumbnail = Thumbnail(picture)
        status.time, status.view = time, picture
        status.frames += 1
        if self._is_frozen(time, thumbnail):
            status.report("its picture is frozen.")
            return Frame(time)
        status.report(None)

        if objects:
            objects.follow(time, picture, thumbnail)
        self._find(time, picture, thumbnail)

        present = [person for person in people.in_view if person.id and person.body.pose]
        things = objects.visible() if objects else []
        status.people = people.count
        status.figures = sum(person.credible and not person.id for person in people.in_view)
        status.objects = objects.tracker.count if objects else None
        return Frame(
            time,
            np.array([person.body.pose.keypoints for person in present if person.body.pose]),
            [person.id for person in present],
            np.array([thing.box for thing in things]),
            [thing.id for thing in things],
            [thing.name for thing in things],
            self._describe(picture, [person.body.box for person in present]),
            self._describe(picture, [thing.box for thing in things]),
        )

    def _find(self, time: float, picture: Picture, thumbnail: Thumbnail) -> None:
        people, objects, schedule = self._people, self._objects, self._schedule
        unsettled = people.unsettled or bool(objects and objects.unsettled)
        due = self._every_frame or schedule.due(time, thumbnail, people.reaches(time), unsettled)
        found = None
        if due and self._stages.detector:
            found = self._stages.detector.whole(picture)
            self._status.detector_runs += 1
            if objects:
                objects.correct(time, picture, thumbnail, found[found.names != "person"])
            found = found[found.names == "person"]
        if self._one_stage:
            found = None
            if self._every_frame or self._any_motion.due(time, thumbnail, NOWHERE, unsettled=True):
                found = self._one_stage(picture)
                self._any_motion.detected(time, thumbnail, NOWHERE, news=True)
        complete = found is not None
        if search := self._search:
            far = None
            if found is not None and schedule.unexplained is not None:
                far = search.for_far(
                    time, picture, thumbnail.patches(schedule.unexplained), found.boxes
                )
            missing = search.for_missing(time, picture, people)
            found = merged(found, far, missing)
        known = set(people.known)
        people.update(time, picture, thumbnail, found, complete)
        if due:
            news = not known.issuperset(people.known)
            schedule.detected(time, thumbnail, people.reaches(time), news)

    def _is_frozen(self, time: float, now: Thumbnail) -> bool:
        """A sensor's noise never lets a live picture stay the same for long, to the last bit."""
        if not self._frozen_after:
            return False
        if not self._last_change or not np.array_equal(now.planes, self._last_change[1].planes):
            self._last_change = time, now
        return time - self._last_change[0] > self._frozen_after

    def _describe(self, picture: Picture, boxes: list[Boxes]) -> NDArray[np.float32] | None:
        describe = self._stages.appearance
        return describe(picture, np.array(boxes)) if describe and boxes else None
