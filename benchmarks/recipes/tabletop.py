"""Train the bundled `tabletop` or `tabletop-offline` model.

python -m benchmarks.recipes.tabletop ../shared/data [--offline | --go-on-from MODEL]

Run benchmarks/accuracy.py first: the card takes its scores from that run. The bundled `tabletop`
goes on from an earlier one, whose scores it keeps.
"""

import argparse
import json
import logging
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

import geovis_edge as gv
from benchmarks.recipes.averaging import halfway
from benchmarks.recipes.trackers import guessing_tracker
from geovis_edge.runtime.model_file import BUNDLED
from geovis_edge.simulation.close_up import simulate_shopper
from geovis_edge.simulation.lobby import simulate_lobby
from geovis_edge.training import Trained, load_model
from geovis_edge.training.holdout import between
from geovis_edge.training.precisions import round_weights

RUNS = Path("runs")
SETTINGS = {
    # Upper-body joints, which every pose estimator has or implies.
    "joints": "head,neck,torso,right_shoulder,left_shoulder,right_hand,left_hand",
    "names": "none",
    "mirror": "yes",
    "rest": "idle",
    "noise": 0.7,
    "guess": False,  # The bystanders' unlabelled time is work that CAD-120 has no name for.
    "distortion": 0.7,
    "speed": 1.8,
    "dropout": 0.05,
}
SHOPPERS = range(10_000, 10_120)
"""The seeds of those who join in the second stage, which only the live model has."""
LATER_SETTINGS = {"epochs": 14, "learning_rate": 3e-3, "viterbi": 1}
GOING_ON = LATER_SETTINGS | {"epochs": 10, "learning_rate": 2e-3}
GONE_ON = """
Since those scores, it has trained for ten more epochs, with more faults and with people at rest."""
ABOUT = """\
Says what people do with things on a table or a shelf, and what each thing affords meanwhile. \
Whatever else a person does gets the nearest of these labels, or none.
Trained on CAD-120: four people, indoors, seen from the front. People with empty hands come from \
UW-IOM and from this project's simulator.
The scores are means over four models of this recipe, each tested on the subject that it left \
out. CAD-120's joints were smoothed over time, which shows a live model a little of the future. \
The tracker's faults are simulated, at the rates of real shop cameras."""
TERMS = "For research only: no licence was found for CAD-120 or UW-IOM."
CREDITS = (
    "CAD-120: Koppula, Gupta and Saxena, Cornell, 2013; boxes by Zhuo et al., 2019",
    "UW-IOM: Parsa et al., 2019; poses by Parsa and Banerjee, 2021",
)

_AS_TABLETOP = {"standing": "idle", "walking": "idle", "reaching": "reaching"}
_AS_TABLETOP |= {"stand_reach_top": "reaching"}
# In these, the arms are stretched out to a high shelf.
_AS_TABLETOP |= {f"{thing}_stand_pick_up_top": "reaching" for thing in ("box", "rod")}


def bystanders(data: Path) -> list[gv.Clip]:
    """People who stand, walk and reach, seen from all sides. In CAD-120 nobody passes by."""
    real = gv.read_dataset(data / "uw_iom").select(exclude=["test"]).clips
    made = [simulate_lobby(seed, duration=60, machines=1).clip for seed in range(9000, 9024)]
    clips = [*(between(clip, 0, 10) for clip in real), *(between(clip, 45, 60) for clip in made)]
    return [replace(clip, labels=_as_tabletop(clip.labels)) for clip in clips]


def shoppers(seeds: range) -> Iterator[gv.Clip]:
    """Arms that stretch out, against hands that only rise. Half the things are never detected."""
    rng = np.random.default_rng(0)
    for seed in seeds:
        clip = simulate_shopper(seed, noise=guessing_tracker(rng))
        found = {zone.name: zone for zone in clip.zones if rng.random() < 0.5}
        rows = (s if s.target in found else structs.replace(s, target=None) for s in clip.labels)
        yield replace(clip, labels=_as_tabletop(gv.Timeline(rows)), zones=list(found.values()))


def _as_tabletop(labels: gv.Timeline) -> gv.Timeline:
    known = (segment for segment in labels if segment.label in _AS_TABLETOP)
    return gv.Timeline(structs.replace(s, label=_AS_TABLETOP[s.label]) for s in known)


def ending_idle(clip: gv.Clip) -> gv.Clip:
    """CAD-120's labels stop with the last activity, after which the person only stands."""
    end = max(frame.time for frame in clip.tracks)
    lasts = [segments[-1] for segments in clip.labels.by_entity().values()]
    rest = {"person": "idle", "object": "stationary"}
    added = [
        gv.Segment(s.entity, s.id, s.end, end, rest[s.entity])
        for s in lasts
        if s.end and s.end < end
    ]
    return replace(clip, labels=gv.Timeline([*clip.labels, *added]))


def train_tabletop(
    data: Path,
    cad120: gv.Dataset,
    offline: bool,
    checkpoints: Path,
    changes: Mapping[str, Any] = {},
) -> Trained:
    """The recipe, on some of CAD-120's clips."""
    clips = [*map(ending_idle, cad120.clips), *bystanders(data)]
    preset = "geovis-offline" if offline else "geovis"
    settings = {**SETTINGS, **changes}
    first = gv.train(gv.Dataset(clips), None, preset, settings=settings, checkpoints=checkpoints)
    if offline:
        return first
    second = gv.train(
        gv.Dataset([*clips, *shoppers(SHOPPERS)]),
        settings=settings | LATER_SETTINGS,
        network=lambda *_: deepcopy(first.network),
        checkpoints=checkpoints / "second",
    )
    return halfway(first, second)


def gone_on(data: Path, cad120: gv.Dataset, earlier: Trained) -> Trained:
    """An earlier live model after a few epochs of the present recipe."""
    clips = [*map(ending_idle, cad120.clips), *bystanders(data), *shoppers(SHOPPERS[:40])]
    later = gv.train(
        gv.Dataset(clips), settings=SETTINGS | GOING_ON, network=lambda *_: earlier.network
    )
    return replace(later, card=structs.replace(earlier.card, about=ABOUT + GONE_ON))


def model_name(offline: bool) -> str:
    return "tabletop-offline" if offline else "tabletop"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds cad120/ and uw_iom/")
    ways = parser.add_mutually_exclusive_group()
    ways.add_argument("--offline", action="store_true")
    ways.add_argument("--go-on-from", metavar="MODEL")
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("geovis_edge").setLevel(logging.INFO)
    name, cad120 = model_name(options.offline), gv.read_dataset(options.data / "cad120")
    if options.go_on_from:
        trained = gone_on(options.data, cad120, load_model(options.go_on_from))
        card = trained.card
    else:
        trained = train_tabletop(options.data, cad120, options.offline, RUNS / name / "all")
        scores = json.loads((RUNS / name / "scores.json").read_text())
        card = structs.replace(trained.card, about=ABOUT, scores=scores)
    round_weights(trained.network)
    card = structs.replace(card, terms=TERMS, credits=CREDITS, precisions=("float32",))
    replace(trained, card=card).save(BUNDLED / f"{name}.onnx")


if __name__ == "__main__":
    main()
