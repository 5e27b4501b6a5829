"""What `geovis train` makes of a few labels, or of all, with default settings, on unseen people.

python -m benchmarks.own_labels ../shared/data [--only NAME] [--set pretrained=false]
"""

import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

import geovis_edge as gv

CASES: dict[str, tuple[str, str, int | None, int | None]] = {
    "utkinect_three": ("utkinect_three", "utkinect", None, None),
    "uw_iom_three": ("uw_iom", "uw_iom", 1, 3),
    "uw_iom_each": ("uw_iom", "uw_iom", 3, 1),
    "utkinect": ("utkinect", "utkinect", None, None),
    "urfall": ("urfall", "urfall", None, None),
}
"""The set to train on, the set to test on, and the most clips, and rows of a label in each."""


def with_first_rows(clip: gv.Clip, most: int | None) -> gv.Clip:
    """The whole recording, labelled only until each label has so many rows."""
    counts, kept = Counter[str](), []
    for row in clip.labels:
        counts[row.label] += 1
        if most is None or counts[row.label] <= most:
            kept.append(row)
    return replace(clip, labels=gv.Timeline(kept))


def main(
    data: Path,
    only: Annotated[list[str] | None, typer.Option(help=", ".join(CASES))] = None,
    changes: Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE")] = None,
) -> None:
    settings = dict(change.split("=", 1) for change in changes or ())
    print("| Case | Rows | F1@10 / 25 / 50 | Strict F1@50 | Segments for each | CPU |")
    print("|---" * 6 + "|")
    for name in only or CASES:
        source, tested, most_clips, most_rows = CASES[name]
        clips = [clip for clip in gv.read_dataset(data / source).clips if clip.group != "test"]
        clips = [with_first_rows(clip, most_rows) for clip in clips[:most_clips]]
        with TemporaryDirectory() as folder:
            start, model = time.process_time(), Path(folder, "model.onnx")
            gv.train(gv.Dataset(clips), model, settings=settings)
            took = time.process_time() - start
            people = gv.evaluate(data / tested, model, ["test"]).people
        print(
            f"| {name} | {sum(len(clip.labels) for clip in clips)} |",
            " / ".join(f"{f1:.1f}" for f1 in people.f1.values()),
            f"| {people.strict_f1:.1f} | {people.segment_ratio:.2f} | {took:.0f} s |",
            flush=True,
        )


if __name__ == "__main__":
    typer.run(main)
