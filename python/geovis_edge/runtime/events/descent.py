"""How a body went down, measured on its skeletons. Distances are in torso lengths."""

from dataclasses import dataclass
from statistics import median

import numpy as np
from numpy.typing import NDArray

from geovis_edge.data.chunk import Floats
from geovis_edge.data.joints import locate_joints, torso_lengths
from geovis_edge.data.skeleton import Skeleton

_JOINTS = ("neck", "mid_hip", "left_ankle", "right_ankle")
_SECOND = 1.05  # With room for an uneven frame rate.
_LAST_SECONDS = 0.3
_LONGEST_BEND = 2.0
_HEADLONG_PLUNGE = 1.5


@dataclass(frozen=True)
class Descent:
    """A measure is NaN if its joints were not seen."""

    place: Floats
    """Of the neck at the end, in pixels."""
    torso: float
    """In pixels."""
    drop: float
    """The neck's longest way down the picture within a second, as far as it stayed down."""
    plunge: float
    """The same within half a second."""
    topple: float
    """The neck's longest way around the hips within a second: 1.4 for a right angle."""
    hip_drop: float
    tilt: float
    """The trunk's angle to the vertical at the end, in degrees."""
    height: float
    """Of the neck above the ankles at the end, as a share of the most before."""

    @classmethod
    def of(
        cls, times: NDArray[np.float64], keypoints: Floats, skeleton: Skeleton
    ) -> "Descent | None":
        """None if too little was seen."""
        joints = locate_joints(keypoints, skeleton, _JOINTS)
        torsos = torso_lengths(keypoints, skeleton)
        seen = ~np.isnan(joints[:, 0, 0]) & (torsos > 0)
        if seen.sum() < 2:
            return None
        times, torso = times[seen], float(median(torsos[seen].tolist()))
        neck, hips, left, right = _without_glitches(joints[seen] / torso).transpose(1, 0, 2)
        is_last, elapsed = times >= times[-1] - _LAST_SECONDS, times[None] - times[:, None]
        in_a_second = (elapsed > 0) & (elapsed <= _SECOND)
        drops = np.minimum(neck[:, 1], neck[-1, 1])[None] - neck[:, 1:]
        trunk, heights = hips - neck, np.fmax(left, right)[:, 1] - neck[:, 1]
        turns = np.linalg.norm(trunk[None] - trunk[:, None], axis=-1)
        return cls(
            neck[-1] * torso,
            torso,
            _most(drops[in_a_second]),
            _most(drops[(elapsed > 0) & (elapsed <= _SECOND / 2)]),
            _most(turns[in_a_second]),
            _newest(hips[is_last, 1]) - float(np.fmin.reduce(hips[:, 1])),
            _newest(np.degrees(np.arctan2(np.abs(trunk[is_last, 0]), trunk[is_last, 1]))),
            _newest(heights[is_last]) / max(_most(heights), 1),
        )

    def fell_and_lies(self, seconds_bent: float) -> bool:
        """Who lies down at leisure bends first, or keeps their hips on the bed."""
        if seconds_bent > _LONGEST_BEND:
            return self._is_down and self.plunge >= _HEADLONG_PLUNGE
        is_quick = self.plunge >= 0.9 or self.drop >= 1.3 or self.topple >= 1.3
        return self._is_down and (is_quick or (self.drop >= 1.0 and self.hip_drop >= 0.6))

    def fell_and_is_low(self) -> bool:
        """Lying along the line of sight looks like crouching, but the neck is at the floor."""
        return self._is_headlong and self.height < 0.3

    def fell_and_is_lost(self, seconds_bent: float, width: float) -> bool:
        """Faster than people bend, and not at the picture's side."""
        is_flat = self.drop >= 1.3 and self.tilt > 80 and self.height < 0.4
        in_view = self.torso / 2 < self.place[0] < width - self.torso / 2
        is_sudden = seconds_bent <= _LONGEST_BEND and (self._is_headlong or is_flat)
        return bool(in_view and is_sudden and self._is_down)

    @property
    def looks_upright(self) -> bool:
        """The trunk does, as it also may when it points at the camera."""
        return self.tilt < 45

    @property
    def _is_headlong(self) -> bool:
        return self.plunge >= _HEADLONG_PLUNGE or self.drop >= 2.2

    @property
    def _is_down(self) -> bool:
        """Walking towards a high camera also goes down the picture, but upright."""
        has_folded = self._is_headlong if np.isnan(self.height) else self.height < 0.65
        return has_folded or not self.looks_upright

    def distance(self, other: "Descent") -> float:
        return float(np.linalg.norm(self.place - other.place)) / max(self.torso, other.torso)


def _without_glitches(path: Floats) -> Floats:
    """The median of each point and its neighbours in time, where it has both."""
    padded = np.concatenate([path[:1], path, path[-1:]])
    before, after = padded[:-2], padded[2:]
    medians = np.clip(path, np.minimum(before, after), np.maximum(before, after))
    return np.where(np.isnan(medians), path, medians)


def _most(values: Floats) -> float:
    return float(np.fmax.reduce(values, initial=0))


def _newest(values: Floats) -> float:
    """The median of the last three that are known."""
    known = values[~np.isnan(values)][-3:]
    return float(median(known.tolist())) if len(known) else np.nan
