"""Finding the joints that a model wants among those that a pose estimator gives."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from geovis_edge.data.skeleton import Skeleton

Mix = list[tuple[int, float]]
"""A weighted sum of a skeleton's joints."""

_SIDES = ("left", "right")
_SAME_PLACE = [("hand", "wrist"), ("wrist", "hand"), ("foot", "ankle"), ("ankle", "foot")]
_DERIVATIONS: dict[str, list[dict[str, float]]] = {
    "head": [
        {"nose": 1},
        {"left_ear": 0.5, "right_ear": 0.5},
        {"left_eye": 0.5, "right_eye": 0.5},
        {"left_ear": 1},
        {"right_ear": 1},
    ],
    "nose": [{"head": 1}],
    "neck": [{"left_shoulder": 0.5, "right_shoulder": 0.5}],
    "torso": [{"neck": 0.5, "mid_hip": 0.5}],
    "mid_hip": [
        {"left_hip": 0.5, "right_hip": 0.5},
        {"torso": 2, "neck": -1},
        {"left_hip": 1},
        {"right_hip": 1},
    ],
    **{f"{side}_{a}": [{f"{side}_{b}": 1.0}] for side in _SIDES for a, b in _SAME_PLACE},
}

MEASURING_BONES = [
    ("neck", "mid_hip", 1.0),
    ("left_shoulder", "right_shoulder", 0.68),
    ("neck", "head", 0.46),
    ("left_shoulder", "left_elbow", 0.58),
    ("right_shoulder", "right_elbow", 0.58),
]
"""Bones that tell a body's size, with their usual length in torsos. Legs fold, so none is here."""


def ways_to_find(joint: str, skeleton: Skeleton, _via: tuple[str, ...] = ()) -> list[Mix]:
    """The mixes that give `joint`, best first. The first whose parts are all visible is used."""
    ways = [[(skeleton.joints.index(joint), 1.0)]] if joint in skeleton.joints else []
    for parts in _DERIVATIONS.get(joint, []):
        if any(part in _via for part in parts):
            continue
        options = [ways_to_find(part, skeleton, (*_via, joint)) for part in parts]
        for choice in product(*options):
            weighted = zip(choice, parts.values(), strict=True)
            ways.append([(index, w * weight) for mix, weight in weighted for index, w in mix])
    return ways


def locate_joints(
    keypoints: NDArray[np.float32], skeleton: Skeleton, names: Sequence[str]
) -> NDArray[np.float32]:
    """(rows, len(names), 2) positions of the named joints; NaN where missing."""
    points = keypoints[..., :2].copy()
    missing = (points == 0).all(-1) | np.isnan(points).any(-1)
    if keypoints.shape[-1] == 3:
        missing |= ~(keypoints[..., 2] >= 0.3)
    points[missing] = np.nan
    found = np.full((len(points), len(names), 2), np.nan, np.float32)
    for column, name in enumerate(names):
        for mix in reversed(ways_to_find(name, skeleton)):
            mixed = sum(points[:, index] * weight for index, weight in mix)
            found[:, column] = np.where(np.isnan(mixed), found[:, column], mixed)
    return found


def torso_lengths(keypoints: NDArray[np.float32], skeleton: Skeleton) -> NDArray[np.float32]:
    """(rows,) torso length in pixels that each skeleton's visible bones suggest; else NaN."""
    a, b, usual = zip(*MEASURING_BONES, strict=True)
    bones = locate_joints(keypoints, skeleton, a) - locate_joints(keypoints, skeleton, b)
    sizes = np.sort(np.linalg.norm(bones, axis=-1) / np.float32(usual), axis=1)
    return sizes[np.arange(len(sizes)), np.isfinite(sizes).sum(1) // 2]
