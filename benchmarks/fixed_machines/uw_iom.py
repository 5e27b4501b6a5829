"""The `scene` network on UW-IOM: the 17 actions live, and five classes with the order shuffled.

python -m benchmarks.fixed_machines.uw_iom DATA [--validate] [--set KEY=VALUE]...
"""

from collections.abc import Sequence
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from msgspec import structs
from numpy.random import Generator

import geovis_edge as gv
from benchmarks.fixed_machines.real_people import VALIDATION_GROUPS, place_of, uw_iom
from benchmarks.fixed_machines.rows import Rows, rows_of, tracks_of
from geovis_edge.evaluation import score_clips
from geovis_edge.evaluation.sampling import rows_at

RATE = 10
SETTINGS: dict[str, Any] = {
    "rate": RATE,
    "lag": 7,
    "gru": 64,
    "seconds": 10,
    "batch": 12,
    "mirror": "no",
    "noise": 0,
    "distortion": 0.6,
    "balance": 0,
    "target_loss": 0.1,
    "interaction_loss": 0.1,
    "least_confidence": 0,
}
ACTIONS = SETTINGS | {
    "epochs": 130,
    "lag": 15,
    "viterbi": 8,
    "seconds": 24,
    "batch": 8,
    "gru": 96,
    "dropout": 0.2,
    "weight_decay": 0.15,
    "distortion": 0.8,
}
PLACES = SETTINGS | {"epochs": 12}


def shuffled(clip: gv.Clip, rng: Generator, *, apart: bool) -> gv.Clip:
    """The labelled segments in random order. With `apart`, each has an id of its own."""
    rows, labels = rows_of(clip.tracks), list[gv.Segment]()
    owners, picked, ids = rows_at(list(clip.labels), rows.times), list[int](), list[int]()
    for number in rng.permutation(len(clip.labels)).tolist():
        own, id = np.flatnonzero(owners == number).tolist(), number if apart else 1
        start, end = len(picked) / RATE, (len(picked) + len(own)) / RATE
        labels += [structs.replace(clip.labels[number], id=id, start=start, end=end)] * bool(own)
        picked, ids = picked + own, ids + [id] * len(own)
    times = np.arange(len(picked), dtype=np.float64) / RATE
    tracks = tracks_of(
        Rows(times, np.array(ids), rows.keypoints[picked]),
        times,
        clip.tracks.skeleton,
        clip.tracks.size,
    )
    return replace(clip, tracks=tracks, labels=gv.Timeline(labels), origins={})


def as_places(clip: gv.Clip) -> gv.Clip:
    labels = (structs.replace(row, label=place_of(row.label)) for row in clip.labels)
    return replace(clip, labels=gv.Timeline(labels))


def live_scores(recognizer: gv.Recognizer, clips: Sequence[gv.Clip]) -> str:
    people = score_clips(clips, lambda c: recognizer.recognize(c.tracks, c.zones)).people
    f1 = " / ".join(f"{value:.1f}" for value in people.f1.values())
    return f"F1@10/25/50 {f1}, {people.frame_accuracy:.1f}% of frames, delay {recognizer.delay} s"


def window_scores(recognizer: gv.Recognizer, clips: Sequence[gv.Clip]) -> str:
    """Each id is one segment, and so one window."""
    right = []
    for clip in clips:
        said = {s.id: s.label for s in recognizer.classify_windows(clip.tracks, clip.zones, inf)}
        right += [said.get(row.id) == row.label for row in clip.labels]
    return f"{np.mean(right):.1%} of {len(right)} windows"


def main(
    data: Path,
    validate: Annotated[bool, typer.Option(help="Score three training subjects.")] = False,
    actions: bool = True,
    places: bool = True,
    changes: Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE")] = None,
    checkpoints: Path = Path("runs/uw_iom"),
) -> None:
    clips, rng = uw_iom(data).clips, np.random.default_rng(0)
    groups = VALIDATION_GROUPS if validate else ("test",)
    scored = [clip for clip in clips if clip.group in groups]
    training = [clip for clip in clips if clip.group not in (*groups, "test")]
    joined = [shuffled(clip, rng, apart=False) for clip in scored]
    apart = [shuffled(as_places(clip), rng, apart=True) for clip in scored]

    def trained(name: str, clips: list[gv.Clip], settings: dict[str, Any]) -> gv.Recognizer:
        settings = settings | dict(change.split("=", 1) for change in changes or ())
        model = gv.train(
            gv.Dataset(clips), preset="scene", settings=settings, checkpoints=checkpoints / name
        )
        return model.recognizer()

    if actions:
        recognizer = trained("actions", training, ACTIONS)
        print("17 actions, live:", live_scores(recognizer, scored))
        print("17 actions, live, shuffled:", live_scores(recognizer, joined))
    if places:
        ways = (True, True, False)
        copies = [shuffled(as_places(clip), rng, apart=way) for clip in training for way in ways]
        recognizer = trained("places", copies, PLACES)
        print("5 classes, each segment alone:", window_scores(recognizer, apart))
        print("5 classes, live, shuffled:", live_scores(recognizer, [*map(as_places, joined)]))


if __name__ == "__main__":
    typer.run(main)
