"""One person's motion in 3D with its labels, and how pieces of it join."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from geovis_edge.evaluation.sampling import Codes
from geovis_edge.simulation.figure import turned
from geovis_edge.simulation.keyframes import Array

RATE = 10.0
LABELS = ("standing", "walking", "running", "sitting", "bending", "lying")
"""`using` is any of these with a target."""
STANDING, WALKING, RUNNING, SITTING, BENDING, LYING = range(len(LABELS))
NONE = -1
SHOULDERS, ELBOWS, WRISTS, HIPS, KNEES, ANKLES = (slice(n, n + 2) for n in range(5, 17, 2))
_BLEND = 5
"""Frames."""
_PARENTS = {7: 5, 8: 6, 9: 7, 10: 8, 13: 11, 14: 12, 15: 13, 16: 14}


@dataclass(frozen=True)
class Performance:
    joints: Array
    """(frames, 17, 3)"""
    labels: Codes
    targets: Codes
    """(frames,): one of `surfaces`, or NONE."""
    surfaces: Array = field(default_factory=lambda: np.zeros((0, 8, 3)))
    """The corners of the boxes in which the hands work."""


def joined(pieces: Sequence[Performance]) -> Performance:
    """Each piece is turned and moved to where the last one ends, and blends in."""
    joints, surfaces, targets = [pieces[0].joints], [pieces[0].surfaces], [pieces[0].targets]
    for piece in pieces[1:]:
        last = joints[-1][-1]
        angle = heading(last) - heading(piece.joints[0])
        moved = turned(piece.joints, angle)
        shift = (last[HIPS] - moved[0, HIPS]).mean(0) * (1, 0, 1)
        moved += shift
        fade = np.linspace(1, 0, _BLEND + 2)[1:-1][: len(moved), None, None]
        moved[:_BLEND] += (last - moved[0]) * fade
        joints.append(moved)
        targets.append(piece.targets + sum(map(len, surfaces)) * (piece.targets != NONE))
        surfaces.append(turned(piece.surfaces, angle) + shift)
    labels = [piece.labels for piece in pieces]
    return Performance(
        np.concatenate(joints),
        np.concatenate(labels),
        np.concatenate(targets),
        np.concatenate(surfaces),
    )


def with_other_bones(joints: Array, rng: Generator) -> Array:
    """Another build, and the joints where another estimator would put them."""
    neck, pelvis = (joints[:, part].mean(1, keepdims=True) for part in (SHOULDERS, HIPS))
    shoulders, hips, neck_length, face, arm, leg = rng.uniform(
        (0.8, 0.65, 0.85, 0.3, 0.88, 0.85), (1.25, 1.35, 1.2, 1.1, 1.08, 1.1)
    )
    ears = joints[:, 3:5].mean(1, keepdims=True)
    other = np.empty_like(joints)
    other[:, :5] = neck + (ears - neck) * neck_length + (joints[:, :5] - ears) * face
    other[:, SHOULDERS] = neck + (joints[:, SHOULDERS] - neck) * shoulders
    other[:, HIPS] = pelvis + (joints[:, HIPS] - pelvis) * hips
    lengths = np.repeat(np.repeat((arm, leg), 2) * rng.uniform(0.94, 1.06, 4), 2)
    for (joint, parent), length in zip(_PARENTS.items(), lengths, strict=True):
        other[:, joint] = other[:, parent] + (joints[:, joint] - joints[:, parent]) * length
    other[..., 1] += (joints[..., 1].min(1) - other[..., 1].min(1))[:, None]
    return other


def fingers(joints: Array) -> Array:
    """(frames, 2, 3)"""
    return joints[:, WRISTS] + 0.4 * (joints[:, WRISTS] - joints[:, ELBOWS])


def heading(joints: Array) -> Array:
    """Of (..., 17, 3) joints, in radians; 0 faces +z."""
    left = (joints[..., [5, 11], :] - joints[..., [6, 12], :]).sum(-2)
    return np.asarray(np.arctan2(-left[..., 2], left[..., 0]))
