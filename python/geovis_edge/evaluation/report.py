"""Scoring anything that turns a clip into a timeline."""

import math
import statistics
from collections.abc import Callable, Iterable, Sequence

import msgspec

from geovis_edge.data.dataset import Clip
from geovis_edge.data.timeline import Timeline
from geovis_edge.evaluation.frame_times import frame_times, keeping_times
from geovis_edge.evaluation.scores import Scores, add_up
from geovis_edge.evaluation.tally import Tally, tally_clip

Predict = Callable[[Clip], Timeline]


class Spread(msgspec.Struct, frozen=True):
    """One figure over groups or folds."""

    mean: float
    deviation: float
    """The sample standard deviation; NaN for a single group."""


class Group(msgspec.Struct, frozen=True):
    """The scores of one group or fold."""

    clips: int
    people: Scores
    objects: Scores


class Report(Group, frozen=True):
    """The scores of all clips together, then of each group or fold."""

    groups: dict[str, Group]
    people_over_groups: dict[str, Spread]
    """Each figure of `Scores.headline`. Papers report this mean."""
    objects_over_groups: dict[str, Spread]
    training_clips: list[str] = []
    """Scored clips that the model was trained on."""
    notes: list[str] = []
    """What a reader must know to trust the figures."""


def score_clips(clips: Iterable[Clip], predict: Predict) -> Report:
    """Score `predict(clip)` against each clip's labels, at the clip's own frame times."""
    return score_groups((clip.group, clip, predict(clip)) for clip in map(keeping_times, clips))


def score_groups(results: Iterable[tuple[str, Clip, Timeline]]) -> Report:
    """Score predictions, each given with its clip and the name of its group or fold."""
    tallies: dict[str, list[list[Tally]]] = {}
    off_frames, unanswered = [], []
    for group, clip, predicted in results:
        counted = list(tally_clip(frame_times(clip), clip.labels, predicted))
        tallies.setdefault(group, []).append(counted)
        if clip.labels and not counted:
            off_frames.append(clip.name)
        unanswered += [f"{t.entity} {t.id} in {clip.name}" for t in counted if not t.answered]

    whole = _group([clip for clips in tallies.values() for clip in clips])
    groups = {name: _group(clips) for name, clips in tallies.items()}
    notes = []
    if off_frames:
        notes.append(
            f"The labels of {len(off_frames)} of {whole.clips} clips, such as {off_frames[0]},"
            " cover no frame and are not scored. Labels and tracks need the same clock."
        )
    if unanswered:
        notes.append(
            f"Sequences with no prediction at all score 0: {len(unanswered)}, such as"
            f" {unanswered[0]}. Labels need the ids that the tracks have."
        )
    return Report(
        whole.clips,
        whole.people,
        whole.objects,
        groups,
        over_groups([group.people for group in groups.values()]),
        over_groups([group.objects for group in groups.values()]),
        notes=notes,
    )


def over_groups(groups: Iterable[Scores]) -> dict[str, Spread]:
    """The mean and spread of each headline figure, over the groups or folds that have it."""
    figures: dict[str, list[float]] = {}
    for scores in groups:
        for name, value in scores.headline().items():
            if not math.isnan(value):
                figures.setdefault(name, []).append(value)
    return {
        name: Spread(statistics.fmean(v), statistics.stdev(v) if len(v) > 1 else math.nan)
        for name, v in figures.items()
    }


def _group(clips: Sequence[Sequence[Tally]]) -> Group:
    people = [[tally for tally in clip if tally.entity == "person"] for clip in clips]
    objects = [[tally for tally in clip if tally.entity == "object"] for clip in clips]
    return Group(len(clips), add_up(people), add_up(objects))
