"""Whether a mirror would turn one class into another, as with "left bin" and "right bin"."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from geovis_edge.data.chunk import Floats
from geovis_edge.training.augmentation import mirrored, twin
from geovis_edge.training.take import NONE, Take

MOST_SEGMENTS = 2000
CONFUSED = 0.5
"""The share of a class's mirrored segments that must look like the other class."""


def can_mirror(takes: Sequence[Take], joints: Sequence[str], classes: int) -> bool:
    """False if a joint has no twin, or if two classes are each other's mirror image."""
    if any(twin(joint) not in joints for joint in joints):
        return False
    labels, plain = _describe(takes, len(joints))
    _, flipped = _describe([mirrored(take) for take in takes], len(joints))
    if len(labels) < 2:
        return True
    scale = np.sqrt(plain.var(0) + flipped.var(0)) + 0.05
    plain, flipped = plain / scale, flipped / scale
    distances = np.square(plain).sum(1) - 2 * flipped @ plain.T
    taken_for = np.zeros((classes, classes))
    np.add.at(taken_for, (labels, labels[distances.argmin(1)]), 1)
    taken_for /= taken_for.sum(1, keepdims=True).clip(1)
    np.fill_diagonal(taken_for, 0)
    return bool(np.minimum(taken_for, taken_for.T).max() < CONFUSED)


def _describe(takes: Sequence[Take], joints: int) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Each segment's label, with its mean pose, how much each joint moves, and where to."""
    labels, rows = [], []
    for take in takes:
        for member in range(len(take.people)):
            own = take.people.labels[:, member]
            edges = [0, *np.flatnonzero(np.diff(own)) + 1, len(own)]
            for start, end in pairwise(edges):
                points = take.people.points[start:end, member, :joints] / take.torso
                if own[start] != NONE and np.isfinite(points).any():
                    first, second = map(_mean, np.array_split(points, 2))
                    pose = _mean(points)
                    spread = np.sqrt(_mean(np.square(points - pose)))
                    labels.append(own[start])
                    rows.append(np.nan_to_num([pose - _mean(pose), spread, second - first]).ravel())
    every = -(-len(labels) // MOST_SEGMENTS) or 1
    return np.array(labels[::every], np.int64), np.array(rows[::every], np.float64)


def _mean(values: Floats) -> Floats:
    """Along the first axis, of what is not NaN; NaN if all is."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, 0) / np.isfinite(values).sum(0))
