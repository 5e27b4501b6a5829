"""The label check: whether a faster way to run a model still gives the model's labels."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from geovis_edge.data.dataset import Clip
from geovis_edge.data.timeline import Entity, Segment, Timeline
from geovis_edge.errors import InputError
from geovis_edge.evaluation.report import score_groups
from geovis_edge.evaluation.sampling import UNLABELLED, Times, labels_at

if TYPE_CHECKING:
    from geovis_edge.runtime.recognizer import Recognizer

LEAST_AGREEMENT = 99.5
LARGEST_F1_CHANGE = 0.3


class LabelCheck(msgspec.Struct, frozen=True):
    """Each figure is that of people or of objects, whichever is worse."""

    frames: int
    """Frame labels that were compared: one for each entity that either side labels in a frame."""
    agreement: float
    """Percent of frame labels that equal the reference's."""
    f1_change: float
    """Of F1@50 against the clips' labels, in points. NaN, which fails, if they have none."""

    @property
    def passed(self) -> bool:
        return self.agreement >= LEAST_AGREEMENT and abs(self.f1_change) < LARGEST_F1_CHANGE

    def __str__(self) -> str:
        return (
            f"{'passes' if self.passed else 'fails'}: {self.agreement:.2f}% of {self.frames:,}"
            f" frame labels are the same, and F1@50 moves by {self.f1_change:+.2f}"
        )


def check_labels(
    reference: "Recognizer | Sequence[Timeline]", candidate: "Recognizer", clips: Sequence[Clip]
) -> LabelCheck:
    """Compare two ways to run one model. `reference` may also be its timeline for each clip."""
    wanted = reference if isinstance(reference, Sequence) else timelines_of(reference, clips)
    got = timelines_of(candidate, clips)
    counts: dict[Entity, list[tuple[int, int]]] = {}
    for clip, *timelines in zip(clips, wanted, got, strict=True):
        times = np.concatenate([[], *(chunk.times for chunk in clip.tracks.chunks())])
        first, second = (timeline.by_entity() for timeline in timelines)
        for key in first.keys() | second.keys():
            counted = _same_and_all(first.get(key, []), second.get(key, []), times)
            counts.setdefault(key[0], []).append(counted)
    totals = [(same, frames) for same, frames in (np.sum(c, 0) for c in counts.values()) if frames]
    if not totals:
        raise InputError("the label check needs clips in which the model labels someone.")

    before, after = (
        score_groups(("", clip, timeline) for clip, timeline in zip(clips, side, strict=True))
        for side in (wanted, got)
    )
    kinds = (before.people, after.people), (before.objects, after.objects)
    changes = [new.f1[50] - old.f1[50] for old, new in kinds if old.sequences]
    return LabelCheck(
        int(sum(frames for _, frames in totals)),
        float(min(100 * same / frames for same, frames in totals)),
        max(changes, key=abs, default=math.nan),
    )


def timelines_of(recognizer: "Recognizer", clips: Sequence[Clip]) -> list[Timeline]:
    """A reference that several checks can share."""
    return [recognizer.recognize(clip.tracks, clip.zones) for clip in clips]


def _same_and_all(
    first: Sequence[Segment], second: Sequence[Segment], times: Times
) -> tuple[int, int]:
    both = (*first, *second)
    # Only the entity's own stay, or a day of passers-by costs people times frames.
    stay = min(s.start for s in both), max(math.inf if s.end is None else s.end for s in both)
    begin, end = np.searchsorted(times, stay)
    classes = list({segment.label for segment in both})
    a, b = (labels_at(side, times[max(begin - 1, 0) : end], classes)[0] for side in (first, second))
    labelled = (a != UNLABELLED) | (b != UNLABELLED)
    return int(np.count_nonzero(labelled & (a == b))), int(np.count_nonzero(labelled))
