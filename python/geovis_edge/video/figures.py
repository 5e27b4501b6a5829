"""Tells a person from a poster or a mannequin, which has never moved."""

from math import dist

import numpy as np
from numpy.typing import NDArray

from geovis_edge.tracking.boxes import Boxes
from geovis_edge.video.motion import Thumbnail

WALKED_SHARE = 0.3  # of the body's size
MOVED_SHARE = 0.004
UNCOVERED_SHARE = 0.3


class Figure:
    """Someone as they were first seen."""

    def __init__(self, center: NDArray[np.float64], box: Boxes, now: Thumbnail, others: Boxes):
        self._center = center
        self._sight = box, now, others

    def has_moved(
        self, center: NDArray[np.float64], box: Boxes, now: Thumbnail, others: Boxes
    ) -> bool:
        """Whether the place looks different, other than through the light or a passer-by."""
        place, then, others_then = self._sight
        if dist(center, self._center) > WALKED_SHARE * dist(place[:2], place[2:]):
            return True
        cells, everywhere = now.cells(place), np.ones(now.planes.shape[1:], bool)
        free = now.outside(everywhere, np.vstack([others, others_then]))[cells]
        if free.sum() <= UNCOVERED_SHARE * free.size:
            self._sight = box, now, others
            return False
        after, before = (each.planes[:, cells[0], cells[1]][:, free] + 1.0 for each in (now, then))
        gain = np.median(after.sum(0) / before.sum(0))
        changes = abs(after - gain * before).max(0) > now.level
        return bool(changes.sum() > 3 + MOVED_SHARE * changes.size)
