"""Geometry of boxes, each x1 y1 x2 y2."""

import numpy as np
from numpy.typing import NDArray

Boxes = NDArray[np.float64]


def centers(boxes: Boxes) -> NDArray[np.float64]:
    """(boxes, 2)."""
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def extents(boxes: Boxes) -> NDArray[np.float64]:
    """(boxes, 2) widths and heights."""
    return boxes[..., 2:] - boxes[..., :2]


def intersections(first: Boxes, second: Boxes) -> NDArray[np.float64]:
    """(first, second) shared areas."""
    low = np.maximum(first[:, None, :2], second[None, :, :2])
    high = np.minimum(first[:, None, 2:], second[None, :, 2:])
    return np.asarray((high - low).clip(0).prod(-1))


def overlaps(first: Boxes, second: Boxes) -> NDArray[np.float64]:
    """(first, second) intersections over unions."""
    shared = intersections(first, second)
    union = extents(first).prod(-1)[:, None] + extents(second).prod(-1)[None] - shared
    return np.asarray(shared / np.maximum(union, 1e-12))


def union(first: Boxes, second: Boxes) -> Boxes:
    """The box around two."""
    return np.concatenate([np.minimum(first[:2], second[:2]), np.maximum(first[2:], second[2:])])


def grown(boxes: Boxes, share: float) -> Boxes:
    """With a margin of `share` of the longer side all round."""
    return np.asarray(boxes + share * extents(boxes).max(-1, keepdims=True) * [-1, -1, 1, 1])
