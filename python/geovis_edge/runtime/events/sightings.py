"""The last seconds of skeletons, for the rules that need more than labels."""

from collections import deque
from collections.abc import Collection, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from geovis_edge.data.chunk import Floats, plain_ids
from geovis_edge.data.frame import Frame, Id
from geovis_edge.data.skeleton import Skeleton

_NOBODY = np.empty((0, 0, 3), np.float32)


class Sighting(msgspec.Struct, gc=False):
    """A frame's people."""

    time: float
    ids: Sequence[Id | None]
    keypoints: Floats

    @classmethod
    def of(cls, frame: Frame) -> "Sighting":
        """A copy, since trackers fill the same arrays again."""
        if frame.person_ids is None or not len(frame.person_ids):
            return cls(frame.time, (), _NOBODY)
        ids = tuple(plain_ids(frame.person_ids))
        return cls(frame.time, ids, np.array(frame.keypoints, np.float32))


class Picture(NamedTuple):
    """What a camera's skeletons are, and where."""

    skeleton: Skeleton
    size: tuple[int, int]
    rotate: int
    """Degrees clockwise that make it upright."""

    @property
    def upright_size(self) -> tuple[int, int]:
        return self.size[::-1] if self.rotate % 180 else self.size

    def upright(self, points: Floats) -> Floats:
        """Pixels, with any further columns, as they lie in the upright picture."""
        turned, (width, height) = points.copy(), self.size
        for _ in range(self.rotate // 90):
            turned[..., 0], turned[..., 1] = height - turned[..., 1], turned[..., 0].copy()
            width, height = height, width
        return turned


class Recent:
    """One camera's sightings, oldest first."""

    def __init__(self, picture: Picture) -> None:
        self.picture = picture
        self.sightings: deque[Sighting] = deque()

    def forget_before(self, time: float) -> None:
        while self.sightings and self.sightings[0].time < time:
            self.sightings.popleft()

    def path(
        self, ids: Collection[str], start: float, end: float
    ) -> tuple[NDArray[np.float64], Floats]:
        """The times and upright skeletons of the one person who had these ids."""
        times, skeletons = [], [np.empty((0, len(self.picture.skeleton), 3), np.float32)]
        for sighting in self.sightings:
            if sighting.time > end:
                break
            for row, id in enumerate(sighting.ids if sighting.time >= start else ()):
                if str(id) in ids:
                    times.append(sighting.time)
                    skeletons.append(sighting.keypoints[row : row + 1])
                    break
        return np.array(times), self.picture.upright(stacked(skeletons))


def stacked(skeletons: Sequence[Floats]) -> Floats:
    """(rows, joints, 2 or 3) from several such arrays, of which some may lack the confidence."""
    if len({rows.shape[-1] for rows in skeletons}) > 1:
        skeletons = [np.dstack([rows, np.ones(rows.shape[:2], "f")])[..., :3] for rows in skeletons]
    return np.concatenate(skeletons)
