"""The bodies in one picture: in the detector's boxes, and where known people should be."""

from collections.abc import Sequence
from math import dist
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from geovis_edge.tracking.boxes import Boxes, extents, intersections, overlaps, union
from geovis_edge.video.detectors import Detections
from geovis_edge.video.identities import STRONG_SCORE, Body, Person
from geovis_edge.video.pictures import Picture
from geovis_edge.video.poses import Place, Pose

NEW_SCORE = 0.35  # the detector's, for a box that is nobody's yet
# A pose's least score: in a detector's box, where its owner should be, and in a patch of motion.
BOXED_SCORE, FOLLOWED_SCORE, STRAY_SCORE = 0.25, 0.4, 0.5
SAME_BOX = 0.3
SAME_BODY = 0.05  # trunks this close, in body sizes, are one person found twice
SHRINK = 0.3


class Lead(NamedTuple):
    place: Place
    least_score: float
    box_score: float = 0.0
    origin: Person | None = None


def owners_of(found: Detections, people: Sequence[Person], time: float) -> dict[int, Person]:
    """By row. A first guess from the boxes alone, which only says where to crop."""
    fits = overlaps(found.boxes, np.reshape([p.expected_box(time) for p in people], (-1, 4)))
    pairs = zip(*linear_sum_assignment(fits, maximize=True), strict=True)
    return {row: people[column] for row, column in pairs if fits[row, column] > SAME_BOX}


def place_of(box: Boxes, person: Person | None) -> Place:
    return Place(box, person.body.pose, person.at_rest) if person else Place(box, None, False)


def bodies_at(
    picture: Picture, leads: Sequence[Lead], poses: Sequence[Pose | None], still: Sequence[Body]
) -> list[Body]:
    """A sure box is a body even if its pose fails. Of two crops of one body, the surer stays."""
    bodies = []
    for (place, least_score, box_score, origin), pose in zip(leads, poses, strict=True):
        if pose and not (pose.score >= least_score and _is_within(pose, place.box, picture)):
            pose = None
        if box_score >= NEW_SCORE or (box_score and pose):
            bodies.append(Body.at(picture, place.box, pose, box_score, None))
        elif origin and pose:
            box = _carried(origin.body, pose) if place.earlier else pose.box
            bodies.append(Body.at(picture, box, pose, 0, origin))
    bodies = [b for b in bodies if not any(_is_part(b, whole) for whole in bodies)]
    kept = list(still)
    for body in sorted(bodies, key=_sureness, reverse=True):
        if not any(dist(body.center, other.center) < SAME_BODY * other.size for other in kept):
            kept.append(body)
    return kept[len(still) :]


def _is_part(body: Body, whole: Body) -> bool:
    """A weak pose within a strong one has shrunk to a limb of it, or lies hidden behind it."""
    if not body.strength < STRONG_SCORE <= whole.strength:
        return False
    return bool(
        intersections(body.box[None], whole.box[None])[0, 0] > 0.6 * extents(body.box).prod()
    )


def _sureness(body: Body) -> tuple[bool, bool, float]:
    return body.pose is not None, body.score > 0, body.pose.score if body.pose else 0


def _is_within(pose: Pose, box: Boxes, picture: Picture) -> bool:
    """A network goes on drawing someone who has left the picture, or draws their neighbour."""
    (x, y), (width, height) = pose.trunk[0], picture.size
    left, top, right, bottom = box.tolist()
    return bool(max(left, 0) <= x <= min(right, width) and max(top, 0) <= y <= min(bottom, height))


def _carried(earlier: Body, pose: Pose) -> Boxes:
    """The box goes with the trunk. It grows at once, and shrinks slowly, since joints flicker."""
    x, y = np.add(pose.trunk[0], pose.trunk[1]) / 2 - earlier.center
    moved, joints = earlier.box + np.array([x, y, x, y]), pose.box
    return union(moved + SHRINK * (joints - moved), joints)
