"""One clip's prediction, counted against its labels frame by frame."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from geovis_edge._engine import TIME_TOLERANCE
from geovis_edge.data.timeline import Entity, Segment, Timeline
from geovis_edge.evaluation.metrics import OVERLAPS, Alignment, align, align_whole, run_edges
from geovis_edge.evaluation.sampling import UNLABELLED, Codes, Times, labels_at, rows_at

LONGEST_FRAME = 10
"""In usual frame intervals. A pause in the recording is not time spent on a label."""
TIE_BREAK = 1e-9
"""The weight of confidence in a vote of frames: too small to outweigh one frame."""


@dataclass(frozen=True)
class ClassTally:
    """One class in one sequence."""

    true_count: int
    predicted_count: int
    found: dict[int, int]
    """True segments that were matched, for each k of F1@k."""
    true_seconds: float
    predicted_seconds: float


@dataclass(frozen=True)
class Tally:
    """One person's or object's sequence of labelled frames."""

    entity: Entity
    id: str
    f1: dict[int, float]
    edit: float
    classes: dict[str, ClassTally]
    confusion: Counter[tuple[str, str | None]]
    """Frames, by true and predicted label."""
    votes: dict[str | None, float]
    """Frames for each predicted label."""
    right_rows: list[bool]
    """For each row of the labels, whether its label is the one most predicted in it."""
    right_targets: int
    targets: int
    whole: Alignment
    """The segments with the unlabelled time left in, where any prediction is false."""
    stray_seconds: float
    """Unlabelled time with a prediction."""

    @property
    def answered(self) -> bool:
        """Whether any frame has a prediction."""
        return any(guess is not None for _, guess in self.confusion)


def tally_clip(times: Times, truth: Timeline, predicted: Timeline) -> Iterator[Tally]:
    """Count each entity that is labelled at one of the frame `times`."""
    seconds = _frame_seconds(times)
    predictions = predicted.by_entity()
    for key, segments in truth.by_entity().items():
        # Cut to the entity's own stay first, or a day of passers-by costs people times frames.
        both = [*segments, *predictions.get(key, [])]
        start, end = (
            min(s.start for s in both),
            max(np.inf if s.end is None else s.end for s in both),
        )
        stay = slice(*np.searchsorted(times, [start - TIME_TOLERANCE, end]))
        if (rows_at(segments, times[stay]) != UNLABELLED).any():
            yield _tally(segments, predictions.get(key, []), times[stay], seconds[stay])


def _frame_seconds(times: Times) -> Times:
    if len(times) < 2:
        return np.zeros(len(times))
    intervals = np.diff(times)
    usual = np.median(intervals)
    return np.append(np.where(intervals > LONGEST_FRAME * usual, usual, intervals), usual)


def _tally(
    truth: Sequence[Segment], predicted: Sequence[Segment], times: Times, seconds: Times
) -> Tally:
    classes = sorted({s.label for s in (*truth, *predicted)})
    targets = list({str(s.target) for s in truth if s.target is not None})
    true, true_target = labels_at(truth, times, classes, targets)
    guess, guessed_target = labels_at(predicted, times, classes, targets)
    alignment, whole = align(true, guess), align_whole(true, guess)
    labelled = true != UNLABELLED
    stray_seconds = float(seconds[~labelled & (guess != UNLABELLED)].sum())
    times, seconds = times[labelled], seconds[labelled]
    true, true_target, guess, guessed_target = (
        codes[labelled] for codes in (true, true_target, guess, guessed_target)
    )

    names = [*classes, None]
    width = len(names)
    guess %= width  # "no prediction" takes the last column
    confidences = np.array([*(s.confidence or 0 for s in predicted), 0])
    ballots = 1 + TIE_BREAK * confidences[rows_at(predicted, times)]

    def by_class(codes: Codes, weights: NDArray[np.float64] | None = None) -> list[float]:
        return list(np.bincount(codes, weights, width).tolist())

    true_counts, counts = by_class(alignment.true_labels), by_class(alignment.predicted_labels)
    found = {k: by_class(alignment.true_labels[alignment.overlaps >= k / 100]) for k in OVERLAPS}
    true_seconds, guessed_seconds = by_class(true, seconds), by_class(guess, seconds)
    pairs, frames = np.unique(true * width + guess, return_counts=True)
    has_target = true_target != UNLABELLED
    return Tally(
        entity=truth[0].entity,
        id=str(truth[0].id),
        f1={k: alignment.f1(k) for k in OVERLAPS},
        edit=alignment.edit_score(),
        classes={
            name: ClassTally(
                int(true_counts[i]),
                int(counts[i]),
                {k: int(found[k][i]) for k in OVERLAPS},
                true_seconds[i],
                guessed_seconds[i],
            )
            for i, name in enumerate(classes)
            if true_counts[i] or counts[i]
        },
        confusion=Counter(
            {
                (classes[pair // width], names[pair % width]): count
                for pair, count in zip(pairs.tolist(), frames.tolist(), strict=True)
            }
        ),
        votes=dict(zip(names, by_class(guess, ballots), strict=True)),
        right_rows=_right_rows(run_edges(rows_at(truth, times)), true, guess, ballots, width),
        right_targets=int(np.count_nonzero(has_target & (true_target == guessed_target))),
        targets=int(np.count_nonzero(has_target)),
        whole=whole,
        stray_seconds=stray_seconds,
    )


def _right_rows(
    edges: Codes, true: Codes, guess: Codes, ballots: NDArray[np.float64], width: int
) -> list[bool]:
    rows = np.arange(len(edges) - 1)
    cells = np.repeat(rows, np.diff(edges)) * width + guess
    votes = np.bincount(cells, ballots, len(rows) * width).reshape(-1, width)
    for_truth = votes[rows, true[edges[:-1]], None]
    return list(((votes >= for_truth).sum(axis=1) == 1).tolist())
