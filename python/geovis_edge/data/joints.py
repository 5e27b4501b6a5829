"""Finding the joints that a model wants among those that a pose estimator gives."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from geovis_edge import _engine
from geovis_edge.data.skeleton import Skeleton

Mix = list[tuple[int, float]]
"""A weighted sum of a skeleton's joints."""

_SIDES = ("left", "right")
_ANCHORS = ("neck", "left_shoulder", "right_shoulder")  # Hips are hidden too often.
_SPINES = (("neck", "mid_hip"), ("head", "neck"))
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


@lru_cache(maxsize=64)
def body_of(skeleton: Skeleton, joints: tuple[str, ...]) -> _engine.Body:
    """The engine's plan for finding `joints` in a skeleton, and for measuring the body."""
    bones = [
        b for b in MEASURING_BONES if ways_to_find(b[0], skeleton) and ways_to_find(b[1], skeleton)
    ]
    points = list(dict.fromkeys([*joints, *(end for bone in bones for end in bone[:2])]))

    def first_of(names: Sequence[str], otherwise: int) -> int:
        return next(
            (joints.index(name) for name in names if name in joints), otherwise % len(joints)
        )

    return _engine.Body(
        len(skeleton),
        len(joints),
        [ways_to_find(point, skeleton) for point in points],
        [(points.index(a), points.index(b), length) for a, b, length in bones],
        [joints.index(name) for name in _ANCHORS if name in joints],
        [
            first_of(("left_hand", "left_wrist", "thumb_tip"), -2),
            first_of(("right_hand", "right_wrist", "index_tip"), -1),
            first_of(("head", "nose"), 0),
        ],
        [
            (left, points.index(twin), name.endswith(("shoulder", "hip")))
            for left, name in enumerate(points)
            if (twin := name.replace("left_", "right_")) != name and twin in points
        ],
        [(points.index(a), points.index(b)) for a, b in _SPINES if a in points and b in points],
    )


def locate_joints(
    keypoints: NDArray[np.float32], skeleton: Skeleton, names: Sequence[str]
) -> NDArray[np.float32]:
    """(rows, len(names), 2) positions of the named joints; NaN where missing."""
    distinct = tuple(dict.fromkeys(names))
    points, _ = body_of(skeleton, distinct).locate(keypoints)
    return points[:, [distinct.index(name) for name in names]]


def torso_lengths(keypoints: NDArray[np.float32], skeleton: Skeleton) -> NDArray[np.float32]:
    """(rows,) torso length in pixels that each skeleton's visible bones suggest; else NaN."""
    return body_of(skeleton, ("neck",)).locate(keypoints)[1]
