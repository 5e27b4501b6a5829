"""Follows people by their pose from one detection to the next."""

from collections.abc import Sequence
from math import dist

import numpy as np
from scipy.optimize import linear_sum_assignment

from geovis_edge.tracking.boxes import Boxes, extents, grown, intersections, overlaps
from geovis_edge.video.detectors import Detections
from geovis_edge.video.identities import Body, Person, match
from geovis_edge.video.motion import Thumbnail
from geovis_edge.video.pictures import Picture
from geovis_edge.video.poses import Place, Pose, PoseNetwork

NEW_SCORE = 0.35  # the detector's, to start a track
HEAD_SCORE = 0.7
MIN_POSE_SCORE = 0.25  # within a detector's box
FOLLOW_SCORE = 0.4  # without one
STRAY_SCORE = 0.5
SAME_BOX = 0.3
SAME_BODY = 0.05  # trunks this close, in body sizes, are one person found twice
STILL_SHARE = 0.002
MOVED_SHARE = 0.004
RETRY_SECONDS = 0.5
STRONG_SCORE = 0.55  # more than a network gives to furniture
DOUBT_SECONDS = 1.5
KEEP_SECONDS, EDGE_KEEP_SECONDS = 10.0, 3.0
TRAIL_SECONDS = 3.0
SHRINK = 0.3


class People:
    """One camera's people."""

    def __init__(self, network: PoseNetwork | None, skip_still: bool) -> None:
        """Without a network, the detections bring the poses."""
        self._network, self._skip_still = network, skip_still
        self.known: list[Person] = []
        self.count = 0
        """Ids given so far."""
        self.unsettled = False
        """Whether the detector should look again soon."""
        self._time = float("-inf")
        self._thumbnail: Thumbnail | None = None

    def reaches(self, time: float) -> list[Boxes]:
        """All that moves when those in view do."""
        return [grown(p.expected_box(time), 0.1) for p in self.known if p.time == self._time]

    def missing(self) -> list[Person]:
        """Those who are lost, or whom only a weak pose still holds."""
        return [p for p in self.known if p.id and (p.time < self._time or _is_doubtful(p))]

    def boxes(self) -> Boxes:
        return _boxes([p.body for p in self.known if p.time == self._time])

    def update(
        self,
        time: float,
        picture: Picture,
        thumbnail: Thumbnail,
        found: Detections | None,
        complete: bool,
    ) -> None:
        """`complete` says that the detector saw the whole picture, so that a miss counts."""
        self.known = [p for p in self.known if time - p.time <= self._keep(p, picture)]
        followed = [
            p
            for p in self.known
            if (p.time == self._time or time - p.time <= RETRY_SECONDS)
            and not (_is_doubtful(p) and time - (p.doubted or 0) > DOUBT_SECONDS)
        ]
        still = [p for p in followed if self._is_still(p, thumbnail)]
        bodies = self._bodies(time, picture, followed, still, found)
        matches = match(time, bodies, [p for p in self.known if p not in still])
        for person in still:
            person.time, person.velocity = time, np.zeros(2)
            person.sightings += 1
        crowd = _boxes([*bodies, *(p.body for p in still)])
        touching = intersections(crowd, crowd) > 0.2 * extents(crowd).prod(1)[:, None]
        np.fill_diagonal(touching, False)
        for row, body in enumerate(bodies):
            others = np.delete(crowd, row, axis=0)
            if (seen := matches.get(body)) is not None:
                seen.see(time, body, thumbnail, alone=not touching[row].any())
                if seen.first and _has_moved(seen, thumbnail, others):
                    seen.first = None
            elif body.score >= NEW_SCORE:
                first = body, thumbnail, others
                self.known.append(Person(body, time, thumbnail, body.colours, body.size, first))
        self.unsettled = bool(touching.any()) or (self.unsettled and not complete)
        for person in self.known:
            if person.time < time:
                self.unsettled |= person in followed
                continue
            if complete and not person.body.score and person.doubted is None:
                person.doubted = time
            person.credible = person.credible or _is_credible(person.body, picture)
            if person.id is None and person.credible and not person.first:
                self.count += 1
                person.id = self.count
            self.unsettled |= _is_doubtful(person) or (person.id is None and not person.first)
        self._trace_lost(time, thumbnail, crowd)
        self._time, self._thumbnail = time, thumbnail

    def present(self) -> list[Person]:
        return [p for p in self.known if p.time == self._time and p.id and p.body.pose]

    def figures(self) -> int:
        return sum(p.time == self._time and p.credible and p.id is None for p in self.known)

    def _trace_lost(self, time: float, now: Thumbnail, crowd: Boxes) -> None:
        """Someone who falls outruns their crop, but leaves a trail of motion."""
        lost = [p for p in self.known if p.id and 0 < time - p.time <= TRAIL_SECONDS]
        if not lost or not self._thumbnail:
            return
        patches = now.patches(now.outside(now.changes(self._thumbnail.planes), grown(crowd, 0.1)))
        sizes = np.hypot(*extents(patches).T)
        for person in lost:
            near = intersections(person.whereabouts(time)[None], patches)[0]
            near[(sizes < 0.5 * person.size) | (sizes > 2.5 * person.size)] = 0
            if near.any():
                person.stirred = patches[near.argmax()]

    def _is_still(self, person: Person, thumbnail: Thumbnail) -> bool:
        if not self._skip_still or person.time < self._time:
            return False
        return (
            thumbnail.changed_share(person.thumbnail, grown(person.body.box, 0.05)) <= STILL_SHARE
        )

    def _bodies(
        self,
        time: float,
        picture: Picture,
        followed: list[Person],
        still: list[Person],
        found: Detections | None,
    ) -> list[Body]:
        """A body for each of the detector's boxes, and for each followed person whom it missed."""
        expected = np.reshape([p.expected_box(time) for p in followed], (-1, 4))
        asked: list[tuple[Place, float, Person | None]] = []
        rows, boxed = [], set()
        if found is not None:
            fits = overlaps(found.boxes, expected)
            pairs = zip(*linear_sum_assignment(fits, maximize=True), strict=True)
            owners = {
                row: followed[column] for row, column in pairs if fits[row, column] > SAME_BOX
            }
            boxed = set(owners.values())
            for row, (box, score) in enumerate(
                zip(found.boxes, found.scores.tolist(), strict=True)
            ):
                if (owner := owners.get(row)) in still:
                    owner.body.score, owner.doubted = score, None
                elif owner or score >= NEW_SCORE:
                    asked.append((_place(box, owner), score, None))
                    rows.append(row)
        poses: Sequence[Pose | None] = []
        if self._network:
            for person, box in zip(followed, expected, strict=True):
                if person not in boxed and person not in still:
                    asked.append((_place(box, person), 0.0, person))
            for person in self.known:
                if person.stirred is not None and person not in boxed:
                    asked.append((_place(person.stirred, None), 0.0, person))
            places = [place for place, *_ in asked]
            crowd = np.reshape([each.box for each in places + [p.body for p in still]], (-1, 4))
            poses = self._network(picture, places, crowd) if places else []
        elif found is not None and found.keypoints is not None:
            poses = [Pose(keypoints) for keypoints in found.keypoints[rows]]

        bodies: list[Body] = []
        for (place, score, origin), pose in zip(asked, poses, strict=True):
            least = MIN_POSE_SCORE if score else FOLLOW_SCORE if place.earlier else STRAY_SCORE
            if pose and not _holds(pose, place.box, picture, least):
                pose = None
            if origin and pose:
                box = _carried(origin.body, pose) if place.earlier else pose.box
                bodies.append(Body.at(picture, box, pose, score, origin))
            elif score:
                bodies.append(Body.at(picture, place.box, pose, score, None))
        kept = [p.body for p in still]
        for body in sorted(
            bodies, key=lambda b: (not b.pose, not b.score, -(b.pose.score if b.pose else 0))
        ):
            if not any(dist(body.center, k.center) < SAME_BODY * k.size for k in kept):
                kept.append(body)
        return kept[len(still) :]

    def _keep(self, person: Person, picture: Picture) -> float:
        if person.id is None:
            return RETRY_SECONDS if person.time < self._time else KEEP_SECONDS
        return KEEP_SECONDS if _is_whole(person.body.box, picture) else EDGE_KEEP_SECONDS


def _is_credible(body: Body, picture: Picture) -> bool:
    """Enough for an id. A box that the top or a side of the picture cuts may hold a lone arm."""
    if not body.score or not body.pose:
        return False
    left, top, right, _ = body.box.tolist()
    has_head = min(left, top, picture.size[0] - right) > 0.03 * body.size
    return (
        body.pose.clear or _is_whole(body.box, picture) or (has_head and body.score >= HEAD_SCORE)
    )


def _place(box: Boxes, person: Person | None) -> Place:
    return Place(box, person.body.pose, person.at_rest) if person else Place(box, None, False)


def _boxes(bodies: list[Body]) -> Boxes:
    return np.reshape([body.box for body in bodies], (-1, 4))


def _is_doubtful(person: Person) -> bool:
    pose = person.body.pose
    return person.doubted is not None and not (pose and pose.score >= STRONG_SCORE)


def _is_whole(box: Boxes, picture: Picture) -> bool:
    left, top, right, bottom = box.tolist()
    margin = 0.05 * max(right - left, bottom - top)
    return min(left, top, picture.size[0] - right, picture.size[1] - bottom) > margin


def _holds(pose: Pose, box: Boxes, picture: Picture, least_score: float) -> bool:
    """A network goes on drawing someone who has left the picture, or draws their neighbour."""
    (x, y), (width, height) = pose.trunk[0], picture.size
    left, top, right, bottom = box.tolist()
    inside = max(left, 0) <= x <= min(right, width) and max(top, 0) <= y <= min(bottom, height)
    return inside and pose.score >= least_score


def _carried(earlier: Body, pose: Pose) -> Boxes:
    """The box goes with the trunk. It grows at once, and shrinks slowly, since joints flicker."""
    x, y = np.add(*pose.trunk) / 2 - earlier.center
    moved, joints = earlier.box + np.array([x, y, x, y]), pose.box
    box = moved + SHRINK * (joints - moved)
    return np.concatenate([np.minimum(box[:2], joints[:2]), np.maximum(box[2:], joints[2:])])


def _has_moved(person: Person, now: Thumbnail, others: Boxes) -> bool:
    """Whether the first place looks different, other than through the light or a passer-by."""
    assert person.first
    body, then, others_then = person.first
    if dist(person.body.center, body.center) > 0.3 * body.size:
        return True
    cells = now.cells(body.box)
    covers = grown(np.vstack([others, others_then]), 0.05)
    free = now.outside(np.ones(now.planes.shape[1:], bool), covers)[cells]
    if free.sum() < 0.25 * free.size or not free.size:
        return False
    after, before = (each.planes[1][cells][free] + 8.0 for each in (now, then))
    changes = abs(after - before * np.median(after / before)) > now.level
    return bool(changes.sum() > 3 + MOVED_SHARE * changes.size)
