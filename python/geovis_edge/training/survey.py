"""What a dataset holds, and the model's inputs and labels that follow from it."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from geovis_edge.data.dataset import Clip
from geovis_edge.data.joints import ways_to_find
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.data.timeline import Segment
from geovis_edge.errors import InputError
from geovis_edge.runtime.card import MOST_CLASSES, Decoding, Features, Labels
from geovis_edge.training.augmentation import twin
from geovis_edge.training.settings import Settings
from geovis_edge.training.take import NONE, Codes, Take
from geovis_edge.training.takes import Classes

MOST_UNMATCHED = 0.2
TRANSITION_PRIOR = 1.0
"""Changes between two classes that are counted though never seen, so that none is impossible."""
WAITING_COST = 1.25
"""For each step. A new person's actions are unlike the examples, and would pass for waiting."""

log = logging.getLogger(__name__)


@dataclass
class Contents:
    """What the tracks hold besides positions."""

    person_widths: set[int] = field(default_factory=set)
    object_widths: set[int] = field(default_factory=set)
    """Of appearance vectors."""
    object_names: Counter[str] = field(default_factory=Counter)


def read_contents(clips: Sequence[Clip]) -> Contents:
    """Go through the tracks once. Reports labels whose person is not there, or refuses too many."""
    contents, unmatched = Contents(), []
    for clip in clips:
        sightings: dict[str, list[float]] = {}
        for chunk in clip.tracks.chunks():
            people, objects = chunk.people, chunk.objects
            times = chunk.times[people.frame_of_rows()].tolist()
            for id, time in zip(people.ids, times, strict=True):
                sightings.setdefault(str(id), []).append(time)
            if people.appearance is not None:
                contents.person_widths.add(people.appearance.shape[1])
            if objects.appearance is not None:
                contents.object_widths.add(objects.appearance.shape[1])
            contents.object_names.update(filter(None, objects.names or ()))
        unmatched += [(clip, label) for label in _labels_of_nobody(clip, sightings)]
    _report(unmatched, sum(s.entity == "person" for clip in clips for s in clip.labels))
    return contents


def _labels_of_nobody(clip: Clip, sightings: Mapping[str, Sequence[float]]) -> list[Segment]:
    found = []
    for (kind, id), segments in clip.labels.by_entity().items():
        if kind == "person":
            spans = [(s.start, np.inf if s.end is None else s.end) for s in segments]
            seen = np.diff(np.searchsorted(sightings.get(id, []), spans))[:, 0]
            found += [s for s, count in zip(segments, seen, strict=True) if not count]
    return found


def _report(unmatched: Sequence[tuple[Clip, Segment]], total: int) -> None:
    if not total:
        raise InputError("the dataset has no label for a person.")
    if unmatched:
        clip, first = unmatched[0]
        text = (
            f"{len(unmatched)} of {total} labels match no tracked person. The first is"
            f" {clip.where(first)}: person {first.id} is not in the tracks at {first.start} s."
        )
        if len(unmatched) > MOST_UNMATCHED * total:
            raise InputError(f"{text} Do labels and tracks use the same ids and the same clock?")
        log.warning("%s They are left out.", text)


def find_classes(clips: Sequence[Clip], settings: Settings) -> Classes:
    """The labels that occur, in order of their names."""
    found = {"person": {settings.unlabelled} - {""}, "object": set[str]()}
    for clip in clips:
        for segment in clip.labels:
            found[segment.entity].add(segment.label)
    people = tuple(sorted(found["person"]))
    objects = () if settings.zones_only else tuple(sorted(found["object"]))
    if (most := max(len(people), len(objects))) > MOST_CLASSES:
        raise InputError(f"a model may have {MOST_CLASSES} labels, but the dataset has {most}.")
    if settings.rest and settings.rest not in people:
        raise InputError(f'rest is "{settings.rest}", but the labels are: {", ".join(people)}.')
    return Classes(people, objects, settings.unlabelled)


def find_features(clips: Sequence[Clip], contents: Contents, settings: Settings) -> Features:
    """The joints, appearance widths and names that the model will read."""
    held = contents if settings.appearance else Contents()
    widths = {"people": held.person_widths, "objects": held.object_widths}
    names = Counter(zone.name for clip in clips for zone in clip.zones if settings.names != "none")
    if settings.names == "all":
        names += contents.object_names
    for kind, found in widths.items():
        if len(found) > 1:
            raise InputError(f"appearance of {kind} must have one width, but has {sorted(found)}.")
    return Features(
        Skeleton.of(settings.joints).joints if settings.joints else _shared_joints(clips),
        settings.rate,
        settings.near_people,
        settings.near_objects,
        settings.reach,
        settings.absolute,
        settings.zones_only,
        max(widths["people"], default=0),
        max(widths["objects"], default=0),
        tuple(sorted(name for name, _ in names.most_common(MOST_CLASSES))),
    )


def find_decoding(takes: Sequence[Take], classes: Classes, settings: Settings) -> Decoding:
    """Count how labels follow each other at the model's rate, and which of them have targets."""
    played = [take.at_rate(settings.rate) for take in takes]
    aimed = {
        int(label)
        for take in played
        for label in np.unique(take.people.labels[take.targets != NONE])
    }
    people = _labels(classes.people, [take.people.labels for take in played], settings.viterbi)
    return Decoding(
        structs.replace(people, has_target=tuple(c in aimed for c in range(len(classes.people)))),
        _labels(classes.objects, [take.objects.labels for take in played], settings.viterbi),
        1 if settings.offline else min(settings.lag + 1, 32),
        settings.lag,
        settings.least_confidence,
        settings.offline,
    )


def class_shares(labels: Sequence[Codes], classes: int) -> NDArray[np.float64]:
    """How much of the labelled time each class has."""
    counts = sum((np.bincount(a[a != NONE], minlength=classes) for a in labels), np.ones(classes))
    return np.asarray(counts / counts.sum())


def _labels(names: tuple[str, ...], sequences: Sequence[Codes], weight: float) -> Labels:
    counts = np.full((len(names), len(names)), TRANSITION_PRIOR / max(len(names), 1))
    for labels in sequences:
        for member in labels.T:
            known = member[member != NONE]
            np.add.at(counts, (known[:-1], known[1:]), 1)
    scores = weight * np.log(counts / counts.sum(1, keepdims=True))
    scores[:, [not name for name in names]] -= WAITING_COST
    return Labels(names, tuple(map(tuple, scores.round(3).tolist())), (False,) * len(names))


def _shared_joints(clips: Sequence[Clip]) -> tuple[str, ...]:
    skeletons = {clip.tracks.skeleton for clip in clips}
    first = clips[0].tracks.skeleton.joints
    joints = [joint for joint in first if all(ways_to_find(joint, s) for s in skeletons)]
    if not joints:
        raise InputError("the clips' skeletons have no joint in common.")
    # A few joints without a twin would stand in the way of mirroring.
    paired = [joint for joint in joints if twin(joint) in joints]
    return tuple(paired if len(paired) >= 0.75 * len(joints) else joints)
