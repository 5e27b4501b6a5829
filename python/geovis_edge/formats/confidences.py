"""Joints' scores, which each pose tool gives on a scale of its own."""

import logging
from pathlib import Path

import numpy as np

from geovis_edge._engine import LEAST_CONFIDENCE
from geovis_edge.data.chunk import Floats
from geovis_edge.errors import InputError

_HIGHEST = 2.0  # Heat maps overshoot 1 a little.
_FAINT = 0.5
_SCALES = {10: (3, 15), 100: (15, 100)}  # RTMW's, and percent: where a good joint's score lies.
_MOST_NEGATIVE = 0.2

log = logging.getLogger(__name__)


def scaled_confidences(joints: Floats, faint_from: float | None, path: Path) -> Floats:
    """The scores of a whole file's (people, joints, 3) skeletons, on our scale."""
    scores = joints[..., 2]
    placed = np.isfinite(joints).all(axis=2) & joints[..., :2].any(axis=2)
    given = scores[placed & (scores != -1)]  # Some tools mark a missing joint with -1.
    if np.isin(given, (0, 1, 2)).all():  # COCO's flags: unlabelled, hidden, visible.
        return scores.clip(0, 1)
    if (given < 0).mean() > _MOST_NEGATIVE:
        raise InputError(
            f"{path}: a joint's third value must be its confidence, but many are negative. If it"
            " is a depth, z, leave it out or write 1."
        )
    good = float(np.percentile(given[given > 0], 90)) if given.max() > 0 else 1.0
    if faint_from and good < _FAINT:
        log.info("%s: all scores are low, so joints count from %g.", path, faint_from)
        return (scores * np.float32(LEAST_CONFIDENCE / faint_from)).clip(0, 1)
    if good <= _HIGHEST:
        return scores.clip(0, _HIGHEST)
    for scale, (least, most) in _SCALES.items():
        if least < good <= most:
            log.info("%s: scores reach %.3g, so they are read as 0 to %d.", path, good, scale)
            return (scores / scale).clip(0, 1)
    raise InputError(
        f"{path}: a joint's confidence must be from 0 to 1, 10 or 100, but good ones are near"
        f" {good:.3g}. Scale them to 0 to 1."
    )
