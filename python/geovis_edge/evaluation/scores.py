"""The scores of people or of objects. Shares are in percent; one with nothing to count is NaN."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

import msgspec

from geovis_edge.evaluation.metrics import OVERLAPS
from geovis_edge.evaluation.tally import ClassTally, Tally


class ClassScores(msgspec.Struct, frozen=True):
    """One class, over all sequences."""

    f1: dict[int, float]
    """F1@k of all its segments together."""
    precision: float
    """Of frames, as is recall."""
    recall: float
    true_count: int
    predicted_count: int
    true_seconds: float
    predicted_seconds: float
    count_error: float
    """Mean absolute error of its number of segments, in the sequences where either side has it."""
    duration_error: float
    """The same for its total time, in seconds."""


class Confusion(msgspec.Struct, frozen=True):
    """Frames by true label (rows) and predicted label (columns; a last one for no prediction)."""

    labels: list[str]
    frames: list[list[int]]


class Scores(msgspec.Struct, frozen=True):
    """All people, or all objects. A sequence is one of them in one clip."""

    sequences: int
    frames: int
    f1: dict[int, float]
    """F1@k for k = 10, 25 and 50, as a mean over sequences, like `edit`."""
    edit: float
    frame_accuracy: float
    target_accuracy: float
    """On frames whose label has a target."""
    segment_accuracy: float
    """Rows of the labels whose label is the one most predicted in them."""
    clip_accuracy: float
    """The same for whole clips, if each has one label."""
    count_error: float
    """Mean absolute error of the number of segments of one class in one sequence."""
    duration_error: float
    """The same for its total time, in seconds."""
    strict_f1: float
    """F1@50 with the unlabelled time left in, where any prediction is false."""
    segment_ratio: float
    """Predicted segments for each true one, in labelled and unlabelled time."""
    stray_seconds: float
    """Unlabelled time with a prediction, in all sequences together."""
    classes: dict[str, ClassScores]
    confusion: Confusion

    def headline(self) -> dict[str, float]:
        """The single figures, by name."""
        fields = msgspec.structs.asdict(self)
        return {f"f1@{k}": score for k, score in self.f1.items()} | {
            name: value for name, value in fields.items() if isinstance(value, float)
        }


def add_up(clips: Sequence[Sequence[Tally]]) -> Scores:
    """Score the sequences of each clip together."""
    tallies = [tally for clip in clips for tally in clip]
    pairs: Counter[tuple[str, str | None]] = Counter()
    by_class: dict[str, list[ClassTally]] = {}
    for tally in tallies:
        pairs.update(tally.confusion)
        for label, counted in tally.classes.items():
            by_class.setdefault(label, []).append(counted)
    labels = sorted(by_class)
    matrix = [[pairs[true, guess] for guess in (*labels, None)] for true in labels]
    every_class = [counted for tally in tallies for counted in tally.classes.values()]
    return Scores(
        sequences=len(tallies),
        frames=pairs.total(),
        f1={k: _mean(t.f1[k] for t in tallies) for k in OVERLAPS},
        edit=_mean(t.edit for t in tallies),
        frame_accuracy=_percent(sum(pairs[label, label] for label in labels), pairs.total()),
        target_accuracy=_percent(
            sum(t.right_targets for t in tallies), sum(t.targets for t in tallies)
        ),
        segment_accuracy=100 * _mean(right for t in tallies for right in t.right_rows),
        clip_accuracy=100 * _mean(_clip_is_right(clip) for clip in clips if clip),
        count_error=_count_error(every_class),
        duration_error=_duration_error(every_class),
        strict_f1=_mean(t.whole.f1(50) for t in tallies),
        segment_ratio=_mean(len(t.whole.predicted_labels) for t in tallies)
        / _mean(len(t.whole.true_labels) for t in tallies),
        stray_seconds=math.fsum(t.stray_seconds for t in tallies),
        classes={
            label: _class_scores(by_class[label], matrix, i) for i, label in enumerate(labels)
        },
        confusion=Confusion(labels, matrix),
    )


def _class_scores(tallies: list[ClassTally], matrix: list[list[int]], i: int) -> ClassScores:
    true, predicted = sum(t.true_count for t in tallies), sum(t.predicted_count for t in tallies)
    return ClassScores(
        f1={k: _percent(2 * sum(t.found[k] for t in tallies), true + predicted) for k in OVERLAPS},
        precision=_percent(matrix[i][i], sum(row[i] for row in matrix)),
        recall=_percent(matrix[i][i], sum(matrix[i])),
        true_count=true,
        predicted_count=predicted,
        true_seconds=sum(t.true_seconds for t in tallies),
        predicted_seconds=sum(t.predicted_seconds for t in tallies),
        count_error=_count_error(tallies),
        duration_error=_duration_error(tallies),
    )


def _clip_is_right(clip: Sequence[Tally]) -> float:
    """1 or 0; NaN for a clip of several labels. A tie is wrong."""
    label, *others = {true for tally in clip for true, _ in tally.confusion}
    if others:
        return math.nan
    rivals = {name for tally in clip for name in tally.votes}
    votes = {name: sum(tally.votes.get(name, 0) for tally in clip) for name in rivals}
    return float(votes.pop(label) > max(votes.values()))


def _count_error(tallies: Iterable[ClassTally]) -> float:
    return _mean(abs(t.predicted_count - t.true_count) for t in tallies)


def _duration_error(tallies: Iterable[ClassTally]) -> float:
    return _mean(abs(t.predicted_seconds - t.true_seconds) for t in tallies)


def _mean(values: Iterable[float]) -> float:
    listed = list(values)
    return math.fsum(listed) / len(listed) if listed else math.nan


def _percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else math.nan
