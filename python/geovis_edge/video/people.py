"""Follows people by their pose from one detection to the next."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.optimize import linear_sum_assignment

from geovis_edge.tracking.boxes import Boxes, extents, grown, intersections, overlaps
from geovis_edge.tracking.tracker import Tracker, visible_joints
from geovis_edge.video.detectors import SURE_SCORE, Detections
from geovis_edge.video.motion import Thumbnail
from geovis_edge.video.pictures import Affine, without_neighbours
from geovis_edge.video.poses import Pose, PoseEstimator

MIN_OVERLAP = 0.3  # of a pose with the detector's box
GOOD_OVERLAP = 0.55
SAME_BODY = 0.06  # joints this close, in body sizes, are one person found twice
STANDING_SHAPE = 2.6  # a whole body's height over its width
RETRY_SECONDS = 0.5
STILL_SHARE = 0.002
MAX_DOUBTS = 2


@dataclass(eq=False)
class Person:
    pose: Pose
    box: Boxes
    """The detector's, carried along with the pose."""
    thumbnail: Thumbnail
    """Of the picture that gave the pose."""
    time: float
    """When the pose last held."""
    proven: bool
    """The pose has held for two pictures."""
    whole: bool
    """The detector's box kept clear of the picture's edges."""
    doubts: int = 0
    """Detections in a row that missed this person."""

    @property
    def reach(self) -> Boxes:
        """All that moves when the person does."""
        joints = self.pose.box
        both = np.hstack([np.minimum(self.box, joints)[:2], np.maximum(self.box, joints)[2:]])
        return grown(both, 0.05)

    @property
    def credible(self) -> bool:
        """Enough to start a track. A box at the picture's edge may hold a lone arm."""
        return self.proven and (self.whole or self.pose.clear)


class People:
    """One camera's people. Each needs both a pose and the detector's word."""

    def __init__(self, estimator: PoseEstimator, skip_still: bool) -> None:
        self.tracker = Tracker()
        self.followed: list[Person] = []
        self.unsettled = False
        """Whether the detector should look again soon."""
        self._estimator, self._skip_still = estimator, skip_still
        self._unposed = np.empty((0, 4))
        joints = estimator.skeleton.joints
        self._bust = [joints.index(name) for name in ("nose", "left_shoulder", "right_shoulder")]

    def follow(self, time: float, picture: Image.Image, thumbnail: Thumbnail) -> None:
        """Look for each person where they last were."""
        moving = []
        for person in self.followed:
            changed = thumbnail.changed_share(person.thumbnail, person.reach)
            if self._skip_still and changed <= STILL_SHARE:
                person.time, person.proven = time, True
            else:
                moving.append(person)
        everyone = np.vstack([_boxes(self.followed), self._unposed])
        views = [without_neighbours(picture, person.box, everyone) for person in moving]
        poses = self._estimate(views, [person.pose.next_window for person in moving])
        shifts = {}
        for person, pose in zip(moving, poses, strict=True):
            if pose is not None:
                shifts[person] = _distance(pose, person.pose)
                step = np.median((pose.keypoints - person.pose.keypoints)[:, :2], axis=0)
                person.pose, person.box = pose, person.box + np.tile(step, 2)
                person.thumbnail, person.time, person.proven = thumbnail, time, True
        # Where two crops have settled on one body, the one that slid over is wrong.
        kept: list[Person] = []
        for person in sorted(self.followed, key=lambda p: (-p.time, shifts.get(p, 0.0))):
            if time - person.time <= RETRY_SECONDS and not _among(person.pose, kept):
                kept.append(person)
        crowded = np.triu(intersections(everyone, everyone), 1).any()
        self.unsettled |= bool(crowded) or len(kept) < len(self.followed)
        self.followed = kept

    def correct(
        self, time: float, picture: Image.Image, thumbnail: Thumbnail, found: Detections
    ) -> None:
        """Add the new, mend poses that have slid off, and drop those whom the detector denies."""
        posed = [person for person in self.followed if person.time == time]
        fits = _fits([person.pose for person in posed], found.boxes, picture)
        fits[fits < MIN_OVERLAP] = 0
        gain = fits + 2 * overlaps(_boxes(posed), found.boxes)
        pairs = zip(*linear_sum_assignment(gain, maximize=True), strict=True)
        matches = {column: (posed[row], fits[row, column]) for row, column in pairs}
        sure = found.scores >= SURE_SCORE
        self.followed, unposed = [], []
        for index, box in enumerate(found.boxes):
            person, fit = matches.get(index, (None, 0.0))
            pose = person.pose if person and fit else None
            if sure[index] and fit < GOOD_OVERLAP:
                pose = self._find(
                    picture, box, found.boxes[sure & (found.boxes != box).any(1)], pose
                )
            if pose and not _among(pose, self.followed):
                low, high = grown(box, 0.05).reshape(2, 2)
                whole = bool((low > 0).all() and (high < picture.size).all())
                self.followed.append(Person(pose, box, thumbnail, time, bool(fit), whole))
            elif sure[index]:
                unposed.append(box)
        self._unposed = np.reshape(unposed, (-1, 4))

        confirmed = {person for person, fit in matches.values() if fit}
        doubted = False
        for person in posed:
            person.doubts += 1
            if person in confirmed or person.doubts >= MAX_DOUBTS:
                continue
            if not (overlaps(person.pose.box[None], found.boxes[sure]) > 0).any():
                self.followed.append(person)
                doubted = True
        self.unsettled = doubted or bool(unposed)

    def identify(self, time: float, detected: bool) -> dict[int, Person]:
        """Those who have a pose now, by id. A fresh box with no pose keeps its track alive."""
        posed = [person for person in self.followed if person.time == time]
        boxes = np.vstack([_boxes(posed), self._unposed]) if detected else _boxes(posed)
        may_start = [person.credible for person in posed]
        may_start += [False] * (len(boxes) - len(posed))
        ids = self.tracker.update(time, boxes, may_start=may_start)
        self.unsettled |= any(i is None and p.proven for i, p in zip(ids, posed, strict=False))
        return {i: person for i, person in zip(ids, posed, strict=False) if i is not None}

    def _find(
        self, picture: Image.Image, box: Boxes, others: Boxes, known: Pose | None
    ) -> Pose | None:
        """The pose that fits a box best, whether the box holds a whole body or only its top."""
        whole = box.copy()
        whole[3] = max(box[3], box[1] + STANDING_SHAPE * extents(box)[0])
        guesses = [box, whole] if whole[3] > box[3] else [box]
        views = [without_neighbours(picture, box, grown(others, 0.25))] * len(guesses)
        rough = self._estimate(views, [self._estimator.window_around(each) for each in guesses])
        # A crop around a box is only roughly placed, so look again where the pose says.
        windows = [pose.next_window for pose in rough if pose]
        refined = self._estimate(views[: len(windows)], windows)
        poses = [pose for pose in (known, *refined, *rough) if pose]
        fits = _fits(poses, box[None], picture)[:, 0]
        return poses[fits.argmax()] if poses and fits.max() >= MIN_OVERLAP else None

    def _estimate(self, views: list[Image.Image], windows: list[Affine]) -> list[Pose | None]:
        poses = self._estimator(views, windows) if windows else []
        return [pose if pose and self._shows_body(pose, views[0]) else None for pose in poses]

    def _shows_body(self, pose: Pose, picture: Image.Image) -> bool:
        """A network goes on drawing someone who has left the picture."""
        bust = pose.keypoints[self._bust]
        inside = ((bust[:, :2] >= 0) & (bust[:, :2] <= picture.size)).all(1)
        return bool((inside & visible_joints(bust)).sum() >= 2)


def _fits(poses: list[Pose], boxes: Boxes, picture: Image.Image) -> NDArray[np.float64]:
    joints = np.reshape([pose.box for pose in poses], (-1, 4))
    return overlaps(joints.clip(0, np.tile(picture.size, 2)), boxes)


def _boxes(people: list[Person]) -> Boxes:
    return np.reshape([person.box for person in people], (-1, 4))


def _distance(first: Pose, second: Pose) -> float:
    """Between their joints, in body sizes."""
    a, b = first.keypoints[:, :2], second.keypoints[:, :2]
    return float(np.median(np.hypot(*(a - b).T)) / max(np.ptp(a, axis=0).max(), 1))


def _among(pose: Pose, people: list[Person]) -> bool:
    return any(_distance(pose, person.pose) < SAME_BODY for person in people)
