"""Segmental metrics (Lea et al. 2017) on two sequences of class indices, one for each frame.

-1 is an unlabelled frame in the truth, and a frame without a prediction in the other.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geovis_edge.errors import InputError
from geovis_edge.evaluation.sampling import UNLABELLED, Codes

OVERLAPS = (10, 25, 50)
"""The k of F1@k: the least intersection over union of a right segment, in percent."""


@dataclass(frozen=True)
class Alignment:
    """The true and the predicted segments of one sequence, matched."""

    true_labels: Codes
    predicted_labels: Codes
    overlaps: NDArray[np.float64]
    """For each true segment, the intersection over union with its match, or 0."""

    def f1(self, k: int) -> float:
        """F1@k, in percent."""
        right = int(np.count_nonzero(self.overlaps >= k / 100))
        return 200 * right / (len(self.true_labels) + len(self.predicted_labels))

    def edit_score(self) -> float:
        """How alike the two orders of labels are, in percent, whatever their timing."""
        short, long = sorted((self.true_labels, self.predicted_labels), key=len)
        return 100 * (1 - _edit_distance(short, long) / len(long))


def align(truth: ArrayLike, predicted: ArrayLike) -> Alignment:
    """Delete the unlabelled frames, form segments, and match them, in linear time.

    A predicted segment claims the true one of its class that it overlaps best, and a true
    segment is found at most once.
    """
    true, guess = np.asarray(truth, np.int64), np.asarray(predicted, np.int64)
    if true.ndim != 1 or true.shape != guess.shape:
        raise InputError(f"expected sequences of one length, got {true.shape} and {guess.shape}.")
    labelled = true != UNLABELLED
    if not labelled.any():
        raise InputError("expected a labelled frame, but the truth has none.")
    true, guess = true[labelled], guess[labelled]
    true_edges, guess_edges = run_edges(true), run_edges(guess)

    # Between two neighbouring edges lies the whole intersection of one pair of segments.
    edges = np.union1d(true_edges, guess_edges)
    agree = true[edges[:-1]] == guess[edges[:-1]]
    starts, shared = edges[:-1][agree], np.diff(edges)[agree]
    true_run = np.searchsorted(true_edges, starts, "right") - 1
    guess_run = np.searchsorted(guess_edges, starts, "right") - 1
    iou = shared / (np.diff(true_edges)[true_run] + np.diff(guess_edges)[guess_run] - shared)

    best_first = np.argsort(-iou, kind="stable")
    claims = best_first[np.unique(guess_run[best_first], return_index=True)[1]]
    overlaps = np.zeros(len(true_edges) - 1)
    np.maximum.at(overlaps, true_run[claims], iou[claims])
    guessed = guess[guess_edges[:-1]]
    return Alignment(true[true_edges[:-1]], guessed[guessed != UNLABELLED], overlaps)


def align_whole(truth: Codes, predicted: Codes) -> Alignment:
    """As `align`, but unlabelled frames stay, so that a prediction there is a false one."""
    nothing = max(truth.max(), predicted.max()) + 1
    whole = align(np.where(truth == UNLABELLED, nothing, truth), predicted)
    real = whole.true_labels != nothing
    return Alignment(whole.true_labels[real], whole.predicted_labels, whole.overlaps[real])


def run_edges(codes: Codes) -> Codes:
    """Where each run of equal values starts, and where the last one ends."""
    return np.flatnonzero(np.concatenate([[True], codes[1:] != codes[:-1], [True]]))


def _edit_distance(short: Codes, long: Codes) -> int:
    """Levenshtein distance by Myers's bit vectors, which hold a whole column in two integers."""
    places: dict[int, int] = {}
    for place, label in enumerate(long.tolist()):
        places[label] = places.get(label, 0) | 1 << place
    column = (1 << len(long)) - 1
    # Bit i says that the cost in row i + 1 is one more, or one less, than in row i.
    rises, falls = column, 0
    for label in short.tolist():
        equal = places.get(label, 0)
        as_diagonal = (((equal & rises) + rises) ^ rises) | equal | falls
        grew = (falls | ~(as_diagonal | rises)) << 1 | 1
        shrank = (rises & as_diagonal) << 1
        rises, falls = (shrank | ~(as_diagonal | grew)) & column, grew & as_diagonal & column
    return len(short) + rises.bit_count() - falls.bit_count()
