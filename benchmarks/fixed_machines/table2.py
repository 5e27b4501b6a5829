"""The scene paper's Table 2, its confusion matrices and its loss curves, on simulated lobbies.

python -m benchmarks.fixed_machines.table2 [--epochs 10 --epochs 20 --epochs 50]
"""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import count, product
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
import torch
import typer
from rich.console import Console

import geovis_edge as gv
from benchmarks.fixed_machines.rows import Rows, rows_of, tracks_of
from geovis_edge.cli.tables import print_line, print_table
from geovis_edge.nn.interface import Inputs
from geovis_edge.plots.confusion import plot_confusion
from geovis_edge.plots.figure import save_figure
from geovis_edge.plots.losses import plot_losses
from geovis_edge.simulation.lobby import PAPER_CLASSES, simulate_lobby
from geovis_edge.training import Settings, Trained
from geovis_edge.training.batches import batch_of
from geovis_edge.training.losses import losses
from geovis_edge.training.takes import Classes, takes_of

PRESETS = ("efficient-gcn", "scene", "spgcn")
WINDOW, RATE, ROOM_SECONDS = 4.0, 15, 120
FROM_ONE_ROOM = 3
"""The most windows of a class."""
TRAINING, VALIDATION, TEST = (20_000, 200), (21_000, 25), (3000, 100)
"""The first room's seed, and the windows of each class. No two sets share a camera."""
SETTINGS = {
    "seconds": WINDOW,
    "batch": 16,
    "optimizer": "adamw",
    "learning_rate": 4e-3,
    "mirror": "yes",
    "noise": 0,  # The simulator has added it.
    "target_loss": 0,  # It would teach the second task to the networks with one loss.
}


def windows(first_seed: int, each: int) -> list[gv.Clip]:
    """Clips of 4 s in which one id does one thing, and is seen for at least half of the time."""
    rng, seeds, clips = np.random.default_rng(first_seed), count(first_seed), list[gv.Clip]()
    wanted = Counter(dict.fromkeys(PAPER_CLASSES, each))
    while +wanted:
        room = simulate_lobby(next(seeds), ROOM_SECONDS, RATE).paper_clip
        rows, taken = rows_of(room.tracks), Counter[str]()
        for index in rng.permutation(len(room.labels)):
            label = room.labels[int(index)]
            first, last = np.ceil(label.start * RATE), ((label.end or 0) - WINDOW) * RATE
            if last < first or not wanted[label.label] or taken[label.label] == FROM_ONE_ROOM:
                continue
            frames = (rng.integers(first, int(last) + 1) + np.arange(WINDOW * RATE)) / RATE
            own = (rows.ids == label.id) & (rows.times >= frames[0]) & (rows.times <= frames[-1])
            if own.sum() >= len(frames) / 2:
                tracks = tracks_of(
                    Rows(*(column[own] for column in rows)),
                    frames,
                    room.tracks.skeleton,
                    room.tracks.size,
                )
                span = msgspec.structs.replace(label, start=frames[0], end=frames[0] + WINDOW)
                clips.append(gv.Clip(room.name, room.name, tracks, gv.Timeline([span]), room.zones))
                wanted[label.label] -= 1
                taken[label.label] += 1
    return clips


def confusion(trained: Trained, clips: Sequence[gv.Clip]) -> list[list[int]]:
    """Windows by true and predicted class. A last column counts those without an answer."""
    recognizer, classes = trained.recognizer(), [*PAPER_CLASSES, None]
    counts = [[0] * len(classes) for _ in PAPER_CLASSES]
    for clip in clips:
        found = recognizer.classify_windows(clip.tracks, clip.zones, WINDOW)
        said = found[0].label if found else None
        counts[classes.index(clip.labels[0].label)][classes.index(said)] += 1
    return counts


def validation_loss(clips: Sequence[gv.Clip]) -> Callable[[Trained], dict[str, float]]:
    def measure(trained: Trained) -> dict[str, float]:
        card = trained.card
        takes = [
            take.replayed(np.arange(take.times[0], take.times[-1], 1 / card.rate), card.rate)
            for clip in clips
            for take in takes_of(clip, card.features, Classes(card.person_labels, ()))
        ]
        batch = batch_of(takes, [1] * len(takes), card.features, card.decoding.window)
        outputs = trained.network(*Inputs.of(batch.inputs, card.state_width))
        weights = torch.ones(len(card.person_labels)), torch.ones(1)
        parts = losses(outputs, batch, weights, msgspec.convert(card.settings, Settings))
        return {"validation": float(parts["loss"])}

    return measure


def main(
    epochs: Annotated[list[int], typer.Option(help="A column each.")] = [10, 20, 50],  # noqa: B006
    output: Annotated[Path, typer.Option(help="For pictures and checkpoints.")] = Path(
        "runs/table2"
    ),
) -> None:
    output.mkdir(parents=True, exist_ok=True)
    training, validation, test = (windows(*part) for part in (TRAINING, VALIDATION, TEST))
    table = []
    for preset, tasks in product(PRESETS, (1, 2)):
        row = [preset, str(tasks)]
        for length, zones in product(epochs, (False, True)):
            name = f"{preset}-losses{tasks}-epochs{length}-{'zones' if zones else 'plain'}"
            changes = {"epochs": length, "zones": zones, "interaction_loss": tasks - 1}
            trained = gv.train(
                gv.Dataset(training),
                preset=preset,
                settings=SETTINGS | changes,
                checkpoints=output / name,
                monitor=validation_loss(validation),
            )
            counts = confusion(trained, test)
            row.append(f"{100 * np.trace(counts) / len(test):.2f}")
            print(name, row[-1], counts, file=sys.stderr)
            curves = {
                "training": trained.curves["loss"],
                "validation": trained.curves["validation"],
            }
            title = f"Simulated: {name}"
            save_figure(plot_losses(curves, title=title), output / f"{name}-loss.png")
            matrix = plot_confusion(PAPER_CLASSES, counts, title=title, unit="windows")
            save_figure(matrix, output / f"{name}-confusion.png")
        table.append(row)
    console = Console()
    print_line(console, f"Simulated: % of {len(test)} windows right, on unseen cameras", "bold")
    columns = [f"{length} epochs{zones}" for length in epochs for zones in ("", ", zones")]
    print_table(console, ("network", "losses", *columns), table, "<" + ">" * (len(columns) + 1))


if __name__ == "__main__":
    typer.run(main)
