"""MOT's measures for skeletons against true boxes (Bernardin 2008; Ristani et al., 2016)."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from geovis_edge.data.frame import Frame
from geovis_edge.tracking.tracker import visible_joints

TRUNK = [5, 6, 11, 12]


class Scores(NamedTuple):
    idf1: float
    mota: float
    recall: float
    precision: float
    switches: int
    ids: int

    def __str__(self) -> str:
        return (
            "IDF1 {:.1f}, MOTA {:.1f}, recall {:.1f}, precision {:.1f}, {} switches, {} ids"
        ).format(*self)


def read_truth(video: Path) -> NDArray[np.float64]:
    """Rows of frame (from 1), id, left, top, width and height."""
    rows = np.loadtxt(video.with_suffix(".gt.txt"), delimiter=",")
    return rows[rows[:, 6] != 0, :6]


def score(frames: Iterable[Frame], truth: NDArray[np.float64], fps: float) -> Scores:
    """A skeleton fits a box if its trunk's middle is in the box's width, and 12 to 62% down it."""
    together: Counter[tuple[Any, Any]] = Counter()
    partners: dict[Any, Any] = {}
    true = given = hits = switches = 0
    seen = set()
    for frame in frames:
        rows = truth[truth[:, 0] == round(frame.time * fps) + 1]
        ids = np.asarray(frame.person_ids).tolist()
        trunks = np.reshape(frame.keypoints, (len(ids), 17, 3))[:, TRUNK]  # type: ignore[arg-type]
        shares = (_middles(trunks)[None] - rows[:, None, 2:4]) / rows[:, None, 4:6]
        fits = ((shares >= (0, 0.12)) & (shares <= (1, 0.62))).all(-1)
        together.update((rows[row, 1], ids[column]) for row, column in np.argwhere(fits))
        kept = np.reshape([partners.get(t) == i for t in rows[:, 1] for i in ids], fits.shape)
        gains = np.where(fits, 2 + 10 * kept - abs(shares[..., 0] - 0.5), 0)
        for row, column in zip(*linear_sum_assignment(gains, maximize=True), strict=True):
            if fits[row, column]:
                hits += 1
                switches += partners.get(rows[row, 1], ids[column]) != ids[column]
                partners[rows[row, 1]] = ids[column]
        true, given = true + len(rows), given + len(ids)
        seen.update(ids)
    counts = np.array([[together[t, i] for i in seen] for t in partners], ndmin=2)
    matched = counts[linear_sum_assignment(counts, maximize=True)].sum()
    errors = true + given - 2 * hits + switches
    shares_of = 2 * matched / (true + given), 1 - errors / true, hits / true, hits / max(given, 1)
    idf1, mota, recall, precision = (100 * float(share) for share in shares_of)
    return Scores(idf1, mota, recall, precision, switches, len(seen))


def _middles(trunks: NDArray[np.float64]) -> NDArray[np.float64]:
    """Of the joints that a stream would use; NaN where there are none."""
    used = visible_joints(trunks)[..., None]
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(used, trunks[..., :2], 0).sum(1) / used.sum(1))
