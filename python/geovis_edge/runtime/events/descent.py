"""How a body went down, measured on its skeletons. Distances are in torso lengths."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from geovis_edge.data.chunk import Floats
from geovis_edge.data.joints import locate_joints, torso_lengths
from geovis_edge.data.skeleton import Skeleton

_JOINTS = ("neck", "mid_hip", "left_ankle", "right_ankle")
_QUICK_SECONDS = 1.05
_LAST_SECONDS = 0.3


@dataclass(frozen=True)
class Descent:
    """A measure is NaN if its joints were not seen."""

    place: Floats
    """Of the neck at the end, in pixels."""
    torso: float
    """In pixels."""
    drop: float
    """The neck's longest way down the picture within a second, as far as it stayed down."""
    swing: float
    """Its longest way in any direction within a second."""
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
        joints, torsos = (
            locate_joints(keypoints, skeleton, _JOINTS),
            torso_lengths(keypoints, skeleton),
        )
        seen = ~np.isnan(joints[:, 0, 0]) & (torsos > 0)
        if seen.sum() < 2:
            return None
        times, torso = times[seen], float(np.median(torsos[seen]))
        neck, hips, left, right = (joints[seen] / torso).transpose(1, 0, 2)
        neck = _without_glitches(neck)
        is_last = times >= times[-1] - _LAST_SECONDS
        elapsed, moved = times[None] - times[:, None], neck[None] - neck[:, None]
        is_quick = (elapsed > 0) & (elapsed <= _QUICK_SECONDS)
        stayed = np.minimum(moved[..., 1], neck[-1, 1] - neck[:, 1:])
        trunk, heights = hips - neck, np.fmax(left, right)[:, 1] - neck[:, 1]
        tilts = np.degrees(np.arctan2(np.abs(trunk[:, 0]), trunk[:, 1]))
        return cls(
            neck[-1] * torso,
            torso,
            float(stayed[is_quick].max(initial=0)),
            float(np.linalg.norm(moved[is_quick], axis=-1).max(initial=0)),
            _newest(hips[is_last, 1]) - float(np.fmin.reduce(hips[:, 1])),
            _newest(tilts[is_last]),
            _newest(heights[is_last]) / max(float(np.fmax.reduce(heights)), 1),
        )

    def is_fall(self, ends_lying: bool, size: Floats) -> bool:
        """If the model did not see them lie, the person was lost on the way down."""
        if ends_lying:
            return self.drop >= 1.1 or self.swing >= 2.0
        margin = self.torso / 2
        in_view = margin < self.place[0] < size[0] - margin
        has_toppled = self.tilt > 55 or self.height < 0.5
        is_down = self.drop >= 1.2 and self.swing >= 2.2 and not self.hip_drop < 0.6
        return bool(in_view and has_toppled and is_down)

    def distance(self, other: "Descent") -> float:
        return float(np.linalg.norm(self.place - other.place)) / max(self.torso, other.torso)


def _without_glitches(path: Floats) -> Floats:
    """The median of each point and its neighbours."""
    padded = np.concatenate([path[:1], path, path[-1:]])
    return np.asarray(np.median([padded[:-2], path, padded[2:]], axis=0), np.float32)


def _newest(values: Floats) -> float:
    """The median of the last three that are known."""
    known = values[~np.isnan(values)][-3:]
    return float(np.median(known)) if len(known) else np.nan
