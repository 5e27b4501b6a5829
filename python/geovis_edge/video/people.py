"""Follows people by their pose from one detection to the next."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.optimize import linear_sum_assignment

from geovis_edge.tracking.boxes import Boxes, extents, grown, intersections, overlaps
from geovis_edge.tracking.tracker import Mask, Tracker, visible_joints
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
    track: int | None = None

    @property
    def reach(self) -> Boxes:
        """All that moves when the person does."""
        joints = self.pose.box
        both = np.hstack([np.minimum(self.box, joints)[:2], np.maximum(self.box, joints)[2:]])
        return grown(both, 0.05)

    @property
    def credible(self) -> bool:
        """Enough for an id. A box at the picture's edge may hold a lone arm."""
        return self.proven and (self.whole or self.pose.clear)


class People:
    """One camera's people. Each needs both a pose and the detector's word."""

    def __init__(self, estimator: PoseEstimator, skip_still: bool) -> None:
        self.count = 0
        """Ids given so far."""
        self._tracker = Tracker()
        self._ids: dict[int, int] = {}  # by track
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
                # Joints beyond the picture's edge are guesses, which jump about.
                steps = (pose.keypoints - person.pose.keypoints)[_seen(pose, picture), :2]
                step = np.median(steps, axis=0)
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
        fits = self._fits([person.pose for person in posed], found.boxes, picture)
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
                if person and person.track and fit:
                    # A covered person's box shrinks, and their old one may fit whoever covers them.
                    self._tracker.move(person.track, time, box)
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
        """Those who have a pose now, by id.

        Everyone has a track, even with no pose or id yet, so that they do not take a neighbour's.
        """
        posed = [person for person in self.followed if person.time == time]
        boxes = np.vstack([_boxes(posed), self._unposed]) if detected else _boxes(posed)
        tracks = self._tracker.update(time, boxes)
        self._ids = {track: i for track, i in self._ids.items() if track in self._tracker}
        present = {}
        for track, person in zip(tracks, posed, strict=False):
            person.track = track
            if track is not None and track not in self._ids and person.credible:
                self.count += 1
                self._ids[track] = self.count
            if track in self._ids:
                present[self._ids[track]] = person
            else:
                self.unsettled |= person.proven
        return present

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
        fits = self._fits(poses, box[None], picture)[:, 0]
        return poses[fits.argmax()] if poses and fits.max() >= MIN_OVERLAP else None

    def _estimate(self, views: list[Image.Image], windows: list[Affine]) -> list[Pose | None]:
        poses = self._estimator(views, windows) if windows else []
        return [pose if pose and self._shows_body(pose, views[0]) else None for pose in poses]

    def _shows_body(self, pose: Pose, picture: Image.Image) -> bool:
        """A network goes on drawing someone who has left the picture."""
        return bool(_seen(pose, picture)[self._bust].sum() >= 2)

    def _fits(self, poses: list[Pose], boxes: Boxes, picture: Image.Image) -> NDArray[np.float64]:
        """Overlaps, but 0 for a box without the pose's neck: that is someone in front."""
        joints = np.reshape([pose.box for pose in poses], (-1, 4))
        necks = np.reshape([pose.keypoints[self._bust, :2].mean(0) for pose in poses], (-1, 1, 2))
        necks = necks.clip(0, picture.size)
        holds = ((boxes[:, :2] <= necks) & (necks <= boxes[:, 2:])).all(-1)
        return np.where(holds, overlaps(joints.clip(0, np.tile(picture.size, 2)), boxes), 0)


def _seen(pose: Pose, picture: Image.Image) -> Mask:
    points = pose.keypoints[:, :2]
    return visible_joints(pose.keypoints) & ((points >= 0) & (points <= picture.size)).all(1)


def _boxes(people: list[Person]) -> Boxes:
    return np.reshape([person.box for person in people], (-1, 4))


def _distance(first: Pose, second: Pose) -> float:
    """Between their joints, in body sizes."""
    a, b = first.keypoints[:, :2], second.keypoints[:, :2]
    return float(np.median(np.hypot(*(a - b).T)) / max(np.ptp(a, axis=0).max(), 1))


def _among(pose: Pose, people: list[Person]) -> bool:
    return any(_distance(pose, person.pose) < SAME_BODY for person in people)
