"""Close looks for those whom the detector misses in the whole picture: the fallen and the far."""

from collections.abc import Callable
from math import pi

import numpy as np

from geovis_edge.tracking.boxes import Boxes, centers, extents, intersections
from geovis_edge.video.detectors import Detections, distinct
from geovis_edge.video.people import People
from geovis_edge.video.pictures import Picture, boxes_in_picture, window

SIDE = 192
TURNS = (0, -1, 1)  # the detector knows upright people best
PERSON_MARGIN, PATCH_MARGIN = 1.25, 2.5
FAR_SHARE = 0.15  # of the picture's longer side
PAUSE_SECONDS, MAX_PAUSE_SECONDS = 0.4, 2.0
SECONDS_PER_PERSON = 0.08


class Search:
    def __init__(self, detect: Callable[[Picture], Detections]) -> None:
        self._detect = detect
        self._patches_seen = 0
        self._next = self._next_far = float("-inf")

    def for_missing(self, time: float, picture: Picture, people: People) -> Detections | None:
        """One look at most, for whoever has waited longest. The busier the scene, the fewer."""
        person = min(people.missing(), key=lambda p: p.next_search, default=None)
        if person and time >= max(person.next_search, self._next):
            self._next = time + SECONDS_PER_PERSON * len(people.in_view)
            rounds, turn = divmod(person.turn, len(TURNS))
            box = person.floor() if rounds % 2 else person.whereabouts(time)
            side = PERSON_MARGIN * max(*extents(box), person.size)
            found = self._look(picture, box, side, TURNS[turn])
            person.next_search = time
            person.turn += 1
            if not person.turn % (2 * len(TURNS)):
                person.next_search += min(PAUSE_SECONDS + time - person.time, MAX_PAUSE_SECONDS)
            return found
        return None

    def for_far(
        self, time: float, picture: Picture, patches: Boxes, explained: Boxes
    ) -> Detections | None:
        """One look at a small patch of motion, and at another the next time."""
        small = extents(patches).max(1) < FAR_SHARE * max(picture.size)
        patches = patches[small & ~intersections(patches, explained).any(1)]
        if not len(patches) or time < self._next_far:
            return None
        self._next_far = time + 2 * SECONDS_PER_PERSON * len(explained)
        self._patches_seen += 1
        patch = patches[self._patches_seen % len(patches)]
        side = max(PATCH_MARGIN * extents(patch).max(), FAR_SHARE / 2 * max(picture.size))
        return self._look(picture, patch, side, 0)

    def _look(self, picture: Picture, box: Boxes, side: float, turns: int) -> Detections:
        affine = window(centers(box), side, (SIDE, SIDE), turns * pi / 2)
        found = self._detect(picture.part(affine, (SIDE, SIDE)))
        uncut = ((found.boxes > 2) & (found.boxes < SIDE - 2)).all(1)
        found = found[uncut & (found.names == "person")]
        return Detections(boxes_in_picture(found.boxes, affine), found.scores, found.names)


def merged(*looks: Detections | None) -> Detections | None:
    """The people of several looks, each once."""
    found = [look for look in looks if look is not None]
    if len(found) < 2:
        return found[0] if found else None
    scores = np.concatenate([each.scores for each in found])
    return distinct(np.vstack([each.boxes for each in found]), scores, np.zeros(len(scores)))
