"""Scoring a model on a dataset: which clips, which classes, which task."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from msgspec import structs

from geovis_edge.data.dataset import Clip, Dataset
from geovis_edge.data.timeline import Entity, Timeline
from geovis_edge.errors import InputError
from geovis_edge.evaluation.fingerprint import fingerprint
from geovis_edge.evaluation.frame_times import keeping_times
from geovis_edge.evaluation.report import Report, score_groups
from geovis_edge.formats.dataset import read_dataset

if TYPE_CHECKING:
    from geovis_edge.runtime.recognizer import Recognizer

FOLD = "{fold}"
NAMES_IN_A_NOTE = 12
MOST_UNTRACKED = 0.2
"""Of the labelled people or objects. A tracker misses a few; more have the wrong ids."""


def evaluate(
    dataset: Dataset | str | os.PathLike[str],
    model: "Recognizer | str | os.PathLike[str]",
    only: Sequence[str] = (),
    *,
    given_segments: bool = False,
    shared_classes: bool = False,
    rename: Mapping[str, str] | None = None,
    backend: str = "auto",
    precision: str = "auto",
) -> Report:
    """Score a model on a dataset, or on `only` some of its groups.

    A model path with "{fold}" in it names one model for each fold, scored on that fold's test
    clips. `given_segments` asks only for the labels of the true segments. `shared_classes`
    treats classes that the model lacks as unlabelled. `rename` maps the dataset's class names
    to the model's.
    """
    whole = dataset if isinstance(dataset, Dataset) else read_dataset(dataset)
    rename = rename or {}
    present = {segment.label for clip in whole.clips for segment in clip.labels}
    if absent := set(rename) - present:
        raise InputError(f"cannot rename {_listed(absent)}: the dataset has {_listed(present)}.")
    seen: set[str] = set()
    scored: set[str] = set()
    foreign: set[str] = set()
    known: set[str] = set()
    notes: set[str] = set()
    labelled: Counter[Entity] = Counter()
    untracked: dict[Entity, list[str]] = {}

    def results() -> Iterator[tuple[str, Clip, Timeline]]:
        for group, clip, recognizer in _runs(whole, model, only, backend, precision):
            card = recognizer.card
            classes = {"person": card.person_labels, "object": card.object_labels}
            known.update(card.person_labels, card.object_labels)
            rows = [
                structs.replace(s, label=rename.get(s.label, s.label))
                for s in clip.labels
                if classes[s.entity]
            ]
            if len(rows) < len(clip.labels):
                notes.add("The model labels no objects, so objects are not scored.")
            foreign.update(s.label for s in rows if s.label not in classes[s.entity])
            labels = Timeline(s for s in rows if not shared_classes or s.label in classes[s.entity])
            if not labels:
                continue
            scored.add(clip.name)
            if fingerprint(clip) in card.trained_on_clips:
                seen.add(clip.name)
            clip = keeping_times(clip)
            if given_segments:
                # The model gets the boundaries alone, so no answer can leak into its score.
                blank = (structs.replace(s, label="", target=None, confidence=None) for s in rows)
                guess = recognizer.label_segments(clip.tracks, Timeline(blank), zones=clip.zones)
            else:
                guess = recognizer.recognize(clip.tracks, zones=clip.zones)
            clip = replace(clip, labels=labels)
            labelled.update(kind for kind, _ in labels.by_entity())
            for kind, mismatch in _untracked(clip, Timeline() if given_segments else guess):
                untracked.setdefault(kind, []).append(mismatch)
            yield group, clip, guess

    report = score_groups(results())
    for kind, mismatches in untracked.items():
        if len(mismatches) > MOST_UNTRACKED * labelled[kind]:
            raise InputError(
                f"{len(mismatches)} of {labelled[kind]} {kind} ids in the labels match no track."
                f" {mismatches[0]} Give both the same ids, as `geovis convert --person` does."
            )
    if shared_classes and foreign and not scored:
        raise InputError(
            f"no class is shared: the model has {_listed(known)}, the dataset {_listed(foreign)}."
            " If some mean the same, use --rename THEIRS=OURS."
        )
    if not report.people.sequences + report.objects.sequences:
        raise InputError(" ".join(["no frame has a label to score.", *notes, *report.notes]))
    if foreign:
        fate = "not scored" if shared_classes else "scored as wrong (see --shared-classes)"
        notes.add(f"Classes that the model lacks are {fate}: {_listed(foreign)}.")
    if given_segments:
        notes.add("The true segments were given; the model only labelled them.")
    warning = f"TRAINING DATA: the model was trained on {len(seen)} of these {len(scored)} clips."
    first = [f"{warning} Expect lower scores on new recordings."] if seen else []
    return structs.replace(
        report, training_clips=sorted(seen), notes=[*first, *report.notes, *sorted(notes)]
    )


def _untracked(clip: Clip, guess: Timeline) -> Iterator[tuple[Entity, str]]:
    """Word each labelled id that the tracks lack. They are read only if one has no guess."""
    labelled = clip.labels.by_entity()
    if unanswered := labelled.keys() - guess.by_entity().keys():
        _, people, objects = clip.tracks.census()
        tracked = {"person": people, "object": [*objects, *(zone.name for zone in clip.zones)]}
        for kind, id in sorted(unanswered):
            # People can be scored on tracks that leave the objects out.
            if id not in tracked[kind] and (kind == "person" or objects):
                has = _listed(tracked[kind]) if tracked[kind] else "nobody"
                where = clip.where(labelled[kind, id][0])
                yield kind, f"{where}: {kind} {id} is labelled, but the tracks have {has}."


def _runs(
    dataset: Dataset,
    model: "Recognizer | str | os.PathLike[str]",
    only: Sequence[str],
    backend: str,
    precision: str,
) -> list[tuple[str, Clip, "Recognizer"]]:
    """Each clip to score, with its group or fold and its model. Every model loads up front."""
    clips = dataset.select(only=only).clips
    if not isinstance(model, str | os.PathLike):
        return [(clip.group, clip, model) for clip in clips]
    path = os.fspath(model)
    if FOLD not in path:
        recognizer = _load(path, backend, precision)
        return [(clip.group, clip, recognizer) for clip in clips]
    chosen = {clip.name for clip in clips}
    runs = []
    for fold in dataset.folds():
        if tests := [clip for clip in fold.test.clips if clip.name in chosen]:
            recognizer = _load(path.replace(FOLD, fold.name), backend, precision)
            runs += [(fold.name, clip, recognizer) for clip in tests]
    return runs


def _load(model: str, backend: str, precision: str) -> "Recognizer":
    # Imported late: summaries and plain scoring have no use for the engine.
    from geovis_edge.runtime.recognizer import Recognizer

    return Recognizer(model, backend=backend, precision=precision)


def _listed(names: Collection[str]) -> str:
    more = f" and {len(names) - NAMES_IN_A_NOTE} more" if len(names) > NAMES_IN_A_NOTE else ""
    return ", ".join(sorted(names)[:NAMES_IN_A_NOTE]) + more or "no classes"
