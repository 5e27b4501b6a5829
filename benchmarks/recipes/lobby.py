"""Train the bundled `lobby` model, score it, and write the scores into its card.

python -m benchmarks.recipes.lobby ../shared/data

It reads only mocap/ and poselift/ for training, so that the weights are free for commercial use.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import typer
from msgspec import structs
from numpy.random import Generator

import geovis_edge as gv
from benchmarks.fixed_machines import real_skeletons
from benchmarks.recipes.footage import acts, rooms
from benchmarks.recipes.footage.estimators import in_another_style, with_blunders, with_scraps
from benchmarks.recipes.footage.filming import Footage, film
from benchmarks.recipes.footage.motion_capture import Library
from benchmarks.recipes.footage.performance import Performance
from geovis_edge.data.rule import FALLEN, Rule
from geovis_edge.runtime.card import Decoding
from geovis_edge.runtime.model_file import BUNDLED
from geovis_edge.training import Trained
from geovis_edge.training.precisions import round_weights

SETTINGS = {
    "batch": 20,
    "seconds": 25,
    "dropout": 0,
    "weight_decay": 0.02,
    "label_smoothing": 0.02,
    "mirror": "yes",
    "speed": 1.15,  # Any more would make a walk a run.
    "distortion": 0.6,
    "noise": 0,  # The footage has its own.
    "low_rates": 0.12,
    "viterbi": 0.5,
    "least_confidence": 0,
}
STAGES = (
    {"epochs": 8, "learning_rate": 6e-3, "balance": 0.2},
    {"epochs": 5, "learning_rate": 3e-3, "balance": 0.3, "seed": 1},
    {"epochs": 2, "learning_rate": 6e-4, "balance": 0.3, "seed": 2},
)
RULES = (Rule("using", label="using", for_=3, max_gap=10), Rule("fall", label=FALLEN))
"""Training would take the times of a reach to a shelf, but users count visits."""
ABOUT = """\
Says who stands, walks, runs, sits, bends or lies, and who uses which zone, for a fixed camera \
that it has not seen. Without zones, the surfaces that hands touch, nobody is `using`.
Trained on motion capture seen by simulated cameras, on this project's simulator, and on \
PoseLift's shop cameras. All of that is model-labelled. It has seen no real ATM and no real fall.
Limits: someone who stands in a user's place with a phone may be called a user, most of all \
at a table. Reaches of a second or two are often missed or run together. Someone who lies along \
the line of sight may be called upright. Below 2 frames a second, `lying` is unreliable."""
TERMS = "Free for any use, also commercial, under the project's MIT licence. Keep the credits."
CREDITS = (
    "CMU Graphics Lab Motion Capture Database, mocap.cs.cmu.edu, funded by NSF EIA-0196217;"
    " converted by Bruce Hahne and Ward Dewaele",
    "Open Motion Project, ACCAD, The Ohio State University (CC BY 3.0)",
    "PoseLift: Rashvand et al., 2025 (Apache-2.0)",
)


Source = Callable[[int, Generator], Iterable[Footage]]
Act = Callable[[Library, Generator], Performance]


def footage(data: Path) -> Iterator[Footage]:
    """The first stage's: 150 hours."""
    library = Library(data / "mocap")

    def filmed(act: Act) -> Source:
        return lambda _, rng: [_shot(act(library, rng), rng)]

    sources: list[tuple[int, Source]] = [
        (2200, filmed(acts.captured)),
        (2800, filmed(acts.going_down)),
        (1400, filmed(acts.sitting_and_bending)),
        (2600, filmed(acts.shelf_work)),
        (400, rooms.lobby_visitors),
        (4000, rooms.lone_visitors),
        (500, rooms.table_visitors),
        (6, lambda *_: rooms.shoppers(data / "poselift")),
    ]
    return _drawn(sources, 10_000)


def later_footage(data: Path, last: bool = False) -> Iterator[Footage]:
    """More of what the stage before gets wrong most often."""
    library = Library(data / "mocap")

    def filmed(act: Act) -> Source:
        return lambda _, rng: [with_scraps(_shot(act(library, rng), rng), rng)]

    sources = [filmed(act) for act in (acts.on_the_move, acts.going_down, acts.captured)]
    sources.append(rooms.table_users if last else rooms.table_visitors)
    counts = (500, 450, 150, 500) if last else (1600, 1400, 500, 350)
    return _drawn(list(zip(counts, sources, strict=True)), 30_000 if last else 20_000)


def _drawn(sources: list[tuple[int, Source]], first_seed: int) -> Iterator[Footage]:
    for number, (scenes, source) in enumerate(sources):
        for seed in range(first_seed, first_seed + scenes):
            made = source(seed, np.random.default_rng([number, seed]))
            yield from (scene for scene in made if scene.shows_a_label())


def stage(number: int, scenes: Iterable[Footage], folder: Path, before: Trained | None) -> Trained:
    return gv.train(
        gv.Dataset([scene.clip(str(n)) for n, scene in enumerate(scenes)]),
        preset="scene",
        settings=SETTINGS | STAGES[number],
        network=None if before is None else lambda *_: before.network,
        checkpoints=folder / str(number),
    )


def on_held_out_capture(recognizer: gv.Recognizer, data: Path) -> str:
    """Subjects that training leaves out, through the same cameras and faults."""
    library, rng = Library(data / "mocap", held_out=True), np.random.default_rng(0)
    scenes = (_shot(acts.captured(library, rng), rng) for _ in range(300))
    clips = [scene.clip("held out") for scene in scenes if scene.shows_a_label()]
    found = [(clip, recognizer.recognize(clip.tracks, clip.zones)) for clip in clips]
    labels = sorted({row.label for clip in clips for row in clip.labels})
    return ", ".join(f"{n} {real_skeletons.share_of_time(found, [n], n)}" for n in labels)


def _leaning(decoding: Decoding) -> Decoding:
    """Steadier labels, which lean to those that make events. Leaving `lying` costs double, since
    skeletons on the floor are poor."""
    names, scores = decoding.people.names, 1.3 * np.array(decoding.people.transitions)
    scores[names.index("lying")] *= 2
    scores += [{"lying": 0, "using": -0.25}.get(name, -0.5) for name in names]
    people = structs.replace(decoding.people, transitions=tuple(map(tuple, scores.tolist())))
    return structs.replace(decoding, people=people)


def _shot(performance: Performance, rng: Generator) -> Footage:
    return with_blunders(in_another_style(film(performance, rng), rng), rng)


def finished(trained: Trained, data: Path) -> Trained:
    """The model as it is bundled, with its scores."""
    round_weights(trained.network)
    card = structs.replace(
        trained.card,
        decoding=_leaning(trained.card.decoding),
        rules=RULES,
        about=ABOUT,
        terms=TERMS,
        credits=CREDITS,
        trained_on_clips=(),
    )
    with TemporaryDirectory() as folder:
        replace(trained, card=card).save(Path(folder) / "lobby.onnx")
        recognizer = gv.Recognizer(Path(folder) / "lobby.onnx")
    real = real_skeletons.measure(
        lambda clip: recognizer.recognize(clip.tracks, clip.zones), real_skeletons.real_sets(data)
    )
    scores = {name: by_half[-1] for name, by_half in real.items()}
    scores["held-out motion capture, time found"] = on_held_out_capture(recognizer, data)
    return replace(trained, card=structs.replace(card, scores=scores))


def main(data: Path, checkpoints: Path = Path("runs/lobby")) -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("geovis_edge").setLevel(logging.INFO)
    scenes = list(footage(data))
    trained = stage(0, scenes, checkpoints, None)
    trained = stage(1, [*scenes, *later_footage(data)], checkpoints, trained)
    trained = stage(2, [*scenes[::3], *later_footage(data, last=True)], checkpoints, trained)
    finished(trained, data).save(BUNDLED / "lobby.onnx")


if __name__ == "__main__":
    typer.run(main)
