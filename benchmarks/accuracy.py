"""The cross-validated scores of a bundled model's recipe on CAD-120.

python -m benchmarks.accuracy ../shared/data [--offline] [--fold subject1]

Each fold's model is kept under runs/, so a second run only scores.
"""

import argparse
import json
import logging
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from rich.console import Console

import geovis_edge as gv
from benchmarks.recipes.tabletop import RUNS, model_name, train_tabletop
from geovis_edge.cli.tables import figure, print_table
from geovis_edge.data.timeline import Entity
from geovis_edge.evaluation import Report, score_groups
from geovis_edge.runtime.card import Card
from geovis_edge.training.augmentation import side_by_side
from geovis_edge.training.batches import as_recording
from geovis_edge.training.faults import with_faults
from geovis_edge.training.take import NONE, Take
from geovis_edge.training.takes import Classes, takes_of

Condition = Callable[[gv.Dataset, Card], Iterator[gv.Clip]]


def as_recorded(test: gv.Dataset, card: Card) -> Iterator[gv.Clip]:
    yield from test.clips


def with_tracker_faults(test: gv.Dataset, card: Card) -> Iterator[gv.Clip]:
    """A shop camera's jitter and losses, wrists for hands, lost boxes and unrelated ones."""
    rng = np.random.default_rng(0)
    return (_as_clip(with_faults(take, 1, NONE, rng), card) for take in _takes(test, card))


def alone(test: gv.Dataset, card: Card) -> Iterator[gv.Clip]:
    return (_as_clip(take, card) for take in _takes(test, card))


def in_threes(test: gv.Dataset, card: Card) -> Iterator[gv.Clip]:
    """At different sizes and start times, in places that touch or overlap."""
    rng, takes = np.random.default_rng(0), _takes(test, card)
    for three in rng.permutation(len(takes)).reshape(-1, 3):
        yield _as_clip(side_by_side([takes[number] for number in three], rng), card)


CONDITIONS: dict[str, Condition] = {
    "as recorded": as_recorded,
    "with a tracker's faults": with_tracker_faults,
    "alone, at 10 fps": alone,
    "three side by side, at 10 fps": in_threes,
}


def _takes(test: gv.Dataset, card: Card) -> list[Take]:
    classes = Classes(card.person_labels, card.object_labels)
    takes = (take for clip in test.clips for take in takes_of(clip, card.features, classes))
    return [t.replayed(np.arange(t.times[0], t.times[-1], 1 / card.rate), card.rate) for t in takes]


def _as_clip(take: Take, card: Card) -> gv.Clip:
    segments = []
    kinds: list[tuple[Entity, tuple[str, ...]]] = [
        ("person", card.person_labels),
        ("object", card.object_labels),
    ]
    for (entity, names), cast in zip(kinds, (take.people, take.objects), strict=True):
        for member, labels in enumerate(cast.labels.T):
            # What no detector ever found cannot be labelled.
            if not np.isfinite(cast.points[:, member]).any():
                continue
            targets = take.targets[:, member] if entity == "person" else np.full_like(labels, NONE)
            changes = np.flatnonzero(np.diff(labels) | np.diff(targets)) + 1
            for start, end in pairwise([0, *changes.tolist(), len(labels)]):
                if labels[start] != NONE:
                    target = None if targets[start] == NONE else int(targets[start])
                    span = (start / card.rate, end / card.rate)
                    segments.append(gv.Segment(entity, member, *span, names[labels[start]], target))
    return gv.Clip("take", "", as_recording(take, card.features)[1], gv.Timeline(segments))


def f1(report: Report, kind: str) -> str:
    """F1@10/25/50 as the mean over folds, with the spread of the last."""
    spreads = [getattr(report, f"{kind}_over_groups")[f"f1@{k}"] for k in (10, 25, 50)]
    return " / ".join(f"{s.mean:.1f}" for s in spreads) + f" (sd {figure(spreads[-1].deviation)})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds cad120/ and uw_iom/")
    parser.add_argument("--offline", action="store_true")
    parser.add_argument("--fold", help="only train this one")
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("geovis_edge").setLevel(logging.INFO)
    folder = RUNS / model_name(options.offline)

    results: dict[str, list[tuple[str, gv.Clip, gv.Timeline]]] = {name: [] for name in CONDITIONS}
    for fold in gv.read_dataset(options.data / "cad120").folds():
        if options.fold not in (None, fold.name):
            continue
        trained = train_tabletop(options.data, fold.train, options.offline, folder / fold.name)
        recognizer = trained.recognizer()
        for name, condition in CONDITIONS.items():
            clips = condition(fold.test, recognizer.card)
            results[name] += [(fold.name, c, recognizer.recognize(c.tracks)) for c in clips]

    reports = {name: score_groups(runs) for name, runs in results.items()}
    rows = [
        (
            name,
            f1(r, "people"),
            f1(r, "objects"),
            f"{r.people.frame_accuracy:.1f}",
            f"{r.people.target_accuracy:.1f}",
        )
        for name, r in reports.items()
    ]
    header = ("test clips", "sub-activity F1@10/25/50", "affordance", "% frames", "% targets")
    print_table(Console(), header, rows, "<<<>>")
    if options.fold is None:
        scores = {
            f"CAD-120 {what}, {row[0]}": value
            for row in rows[:2]
            for what, value in zip(header[1:], row[1:], strict=True)
        }
        (folder / "scores.json").write_text(json.dumps(scores, indent=2))


if __name__ == "__main__":
    main()
