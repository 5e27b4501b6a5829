"""Who stands in which area."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from geovis_edge.data.chunk import Floats
from geovis_edge.data.frame import is_tracked
from geovis_edge.data.joints import locate_joints, torso_lengths
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.data.zone import Area
from geovis_edge.runtime.events.sightings import Picture, Sighting, stacked

_JOINTS = ("left_ankle", "right_ankle", "left_knee", "right_knee", "mid_hip", "neck")
# Of an upright body, in torso lengths.
_KNEE_HEIGHT, _HIP_HEIGHT = 0.8, 1.6
_STEEPEST_LEAN = 0.6  # Up to this slope, a trunk leans by perspective, and so do the legs.
_EDGE = 0.02
_FORGET_SECONDS = 10.0

Move = tuple[float, str, frozenset[str]]
"""A time, an id, and the areas in which that id stands from then on."""


def feet(keypoints: Floats, skeleton: Skeleton) -> Floats:
    """(rows, 2) places of the feet in pixels, or where they must be; NaN if nothing tells."""
    joints = locate_joints(keypoints, skeleton, _JOINTS)
    hips, neck = joints[:, 4], joints[:, 5]
    trunk = hips - neck
    plumb = torso_lengths(keypoints, skeleton)[:, None] * np.array([0, 1], np.float32)
    is_upright = np.abs(trunk[:, :1]) < _STEEPEST_LEAN * trunk[:, 1:]
    down = np.where(is_upright, trunk / np.fmax(trunk[:, 1:], 1e-6) * plumb[:, 1:], plumb)
    place = _middle(joints[:, 0], joints[:, 1])
    for guess in (
        _middle(joints[:, 2], joints[:, 3]) + _KNEE_HEIGHT * down,
        hips + _HIP_HEIGHT * down,
        neck + (1 + _HIP_HEIGHT) * down,
    ):
        place = np.where(np.isnan(place), guess, place)
    return place


def holds(area: Area, points: Floats) -> NDArray[np.bool_]:
    """Whether each x, y, in fractions of the frame, lies in the polygon."""
    a = np.array(area.polygon, np.float64)
    b, x, y = np.roll(a, 1, axis=0), points[:, :1], points[:, 1:]
    is_left = (x - a[:, 0]) * (b[:, 1] - a[:, 1]) < (y - a[:, 1]) * (b[:, 0] - a[:, 0])
    crossings = ((a[:, 1] > y) != (b[:, 1] > y)) & (is_left == (b[:, 1] > a[:, 1]))
    return np.asarray(crossings.sum(axis=1) % 2 == 1)


class Floor:
    """Takes sightings in batches, since one frame costs as much as a second of them."""

    def __init__(self, picture: Picture) -> None:
        self._picture = picture
        self.people: dict[str, int] = {}
        """In each area: the median over the last batch."""
        self._last: dict[str, tuple[float, frozenset[str]]] = {}

    def moves(self, sightings: Sequence[Sighting], areas: Sequence[Area]) -> Iterator[Move]:
        """Who has stepped into or out of an area."""
        rows = [(n, s.time, id) for n, s in enumerate(sightings) for id in s.ids]
        counts = np.zeros((len(sightings), len(areas)), int)
        if rows:
            places = self._places(stacked([s.keypoints for s in sightings if s.ids]))
            # An area that is drawn to the picture's edge goes on beyond it.
            in_view = np.clip(places, _EDGE, 1 - _EDGE)
            inside = np.array([holds(a, places) | holds(a, in_view) for a in areas]).T
            np.add.at(counts, [row[0] for row in rows], inside)
            names, is_placed = [area.name for area in areas], ~np.isnan(places[:, 0])
            for (_, time, id), flags, placed in zip(rows, inside.tolist(), is_placed, strict=True):
                if placed and is_tracked(id):
                    within = frozenset(n for n, flag in zip(names, flags, strict=True) if flag)
                    if within != self._last.get(str(id), (time, frozenset()))[1]:
                        yield time, str(id), within
                    self._last[str(id)] = time, within
        usual = np.sort(counts, axis=0)[len(counts) // 2].tolist()
        self.people = {area.name: count for area, count in zip(areas, usual, strict=True)}
        now = sightings[-1].time
        for name in [n for n, (time, _) in self._last.items() if time < now - _FORGET_SECONDS]:
            if self._last.pop(name)[1]:
                yield now, name, frozenset()

    def _places(self, keypoints: Floats) -> Floats:
        """The feet, in fractions of the picture as it is given."""
        picture = self._picture
        back = Picture(picture.skeleton, picture.upright_size, -picture.rotate % 360)
        places = back.upright(feet(picture.upright(keypoints), picture.skeleton))
        return (places / picture.size).astype(np.float32)


def _middle(left: Floats, right: Floats) -> Floats:
    """Of those two that are visible."""
    return np.asarray((np.fmin(left, right) + np.fmax(left, right)) / 2)
