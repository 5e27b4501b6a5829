"""Train the bundled `lobby` model, score it, and write the scores into its card.

python -m benchmarks.recipes.lobby ../shared/data
"""

import logging
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import typer
from msgspec import structs

import geovis_edge as gv
from benchmarks.fixed_machines import using, visits
from benchmarks.fixed_machines.real_people import SCORED_GROUPS, lobby_clips
from benchmarks.fixed_machines.variations import (
    real_copies,
    simulated_rooms,
    simulated_tables,
    with_other_hips,
)
from geovis_edge.data.dataset import Dataset
from geovis_edge.runtime.model_file import BUNDLED
from geovis_edge.training import Trained

ROOMS = range(10_000, 11_000)
LATER_ROOMS, TABLES = range(13_000, 13_350), range(14_000, 14_250)
"""The seeds of the second stage."""
COPIES = {0: 3, 1: 30}
"""Of a CAD-120 clip, by its number of zones."""
SHELF_COPIES = 12
SETTINGS = {
    "epochs": 10,
    "batch": 12,
    "seconds": 20,
    "dropout": 0,
    "weight_decay": 0.02,
    "label_smoothing": 0.02,
    "balance": 0,
    "mirror": "yes",
    "distortion": 0.5,
    "noise": 0,  # The clips have theirs already.
    "viterbi": 0.5,
    "least_confidence": 0,
}
# Short and gentle: a longer second stage loses accuracy on unseen real people.
LATER_SETTINGS = {**SETTINGS, "epochs": 3, "learning_rate": 1e-3}
ABOUT = """\
Says who stands, who walks and who uses which zone, for a fixed camera that it has not seen. \
It needs the zones: the surfaces that hands touch.
Trained on this project's simulated lobbies with ATMs, check-in machines, desks and tables; on 15 \
people of UW-IOM (Parsa et al., 2019; poses by Parsa and Banerjee, 2021); and on three of CAD-120 \
(Koppula, Gupta and Saxena, Cornell, 2013; boxes by Zhuo et al., 2019), with the microwave as a \
zone. It has seen no real ATM or check-in machine.
Terms: no licence was found for UW-IOM or CAD-120, so use this model for research only.
Limits: someone who stands in a user's place with a phone may be called a user, most of all \
at a table. A user seen from behind, whose hidden hands seem to hang, may be called standing.
On PoseLift's shop cameras (Rashvand et al., 2025) with mined zones, most people stand or walk, \
and there are 22 visits in 47 person-minutes. In 20 of them a wrist is within a quarter of a torso \
of the zone for most of the time; in one it never is. PoseLift has no such labels and no \
pictures, so nothing there is known to be right."""


def varied(real: list[gv.Clip], rng: np.random.Generator) -> list[gv.Clip]:
    return [
        copy
        for clip in real
        if clip.group not in SCORED_GROUPS
        for copy in real_copies(clip, COPIES.get(len(clip.zones), SHELF_COPIES), rng)
    ]


def first_stage(real: list[gv.Clip], checkpoints: Path) -> Trained:
    rng = np.random.default_rng(0)
    clips = Dataset([*varied(real, rng), *simulated_rooms(ROOMS, rng)])
    return gv.train(clips, preset="scene", settings=SETTINGS, checkpoints=checkpoints)


def second_stage(first: Trained, real: list[gv.Clip], checkpoints: Path) -> Trained:
    """Go on with new rooms, and with tables at which the hands cannot be seen."""
    rng = np.random.default_rng(1)
    copies = varied(real, rng)
    made = [*simulated_rooms(LATER_ROOMS, rng), *simulated_tables(TABLES, rng)]
    return gv.train(
        Dataset([*copies, *(with_other_hips(clip, rng) for clip in made)]),
        preset="scene",
        settings=LATER_SETTINGS,
        network=lambda *_: first.network,
        checkpoints=checkpoints,
    )


def finished(trained: Trained, data: Path) -> Trained:
    """The model as it is bundled, with its scores."""
    with TemporaryDirectory() as folder:
        trained.save(Path(folder) / "lobby.onnx")
        recognizer = gv.Recognizer(Path(folder) / "lobby.onnx")
    tallies = visits.measure(recognizer, 10)
    scores = {
        **using.measure(recognizer, lobby_clips(data)),
        **{f"10 simulated hours, {name}": str(tally) for name, tally in tallies.items()},
        **using.shops(recognizer, data),
    }
    return replace(trained, card=structs.replace(trained.card, about=ABOUT, scores=scores))


def main(data: Path, checkpoints: Path = Path("runs/lobby")) -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("geovis_edge").setLevel(logging.INFO)
    real = lobby_clips(data)
    trained = second_stage(first_stage(real, checkpoints), real, checkpoints / "second")
    finished(trained, data).save(BUNDLED / "lobby.onnx")


if __name__ == "__main__":
    typer.run(main)
