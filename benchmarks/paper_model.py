"""GeoVis-GNN at the published sizes with fresh weights, to time what we cannot train.

python -m benchmarks.paper_model paper.onnx [--offline]
"""

import sys
from pathlib import Path

import numpy as np
import torch
import typer
from msgspec import structs

import geovis_edge as gv
from benchmarks.scenes import CHECKED_SCENES, scenes_for, with_appearance
from geovis_edge import _engine
from geovis_edge.formats.atomic import PathLike, atomic_output
from geovis_edge.nn.interface import Inputs
from geovis_edge.runtime.camera import camera_for
from geovis_edge.runtime.card import Features
from geovis_edge.runtime.model_file import read_model
from geovis_edge.simulation.tabletop import simulate_tabletop
from geovis_edge.training import PRESETS, Trained, stamp_precisions
from geovis_edge.training.trained import card_for

APPEARANCE = 2048
OPEN_GATES = 0.2
SCORE_SPREAD = 2.0
"""Of each class's score over time. Fresh heads would give one label for ever."""


def paper_model(path: PathLike, offline: bool = False) -> Path:
    """Write the `geovis-paper` preset, or its causal form, with `tabletop`'s labels."""
    decoding = read_model("tabletop-offline" if offline else "tabletop").card.decoding
    settings = structs.replace(PRESETS["geovis-paper"], offline=offline, lag=decoding.lag)
    clip = with_appearance(simulate_tabletop(duration=15, seed=1000), APPEARANCE)
    features = Features(
        clip.tracks.skeleton.joints,
        settings.rate,
        settings.near_people,
        settings.near_objects,
        settings.reach,
        settings.absolute,
        person_appearance=APPEARANCE,
        object_appearance=APPEARANCE,
    )
    torch.manual_seed(0)
    network = settings.network.build(features, decoding).eval()

    camera = camera_for(features, clip.tracks.skeleton, clip.tracks.size, None)
    rows = _engine.featurize(features, [camera], [clip.tracks])["inputs"]
    inputs = Inputs.of(rows, network.state_width)
    with torch.no_grad():
        gates = network(*inputs).gates
        network.get_parameter("gate.score.bias").sub_(np.quantile(gates, 1 - OPEN_GATES))
        for head, scores in zip(("person_head", "object_head"), network(*inputs), strict=False):
            gain = SCORE_SPREAD / scores.std(0)
            network.get_parameter(f"{head}.weight").mul_(gain[:, None])
            network.get_parameter(f"{head}.bias").sub_(scores.mean(0)).mul_(gain)

    about = "Fresh weights, for timing. Its labels mean nothing."
    card = card_for(network, features, decoding, settings, about)
    Trained(network, card).save(path)
    return Path(path)


def write_checked(path: Path, offline: bool) -> None:
    """Write it with the precisions that pass on simulated scenes."""
    with atomic_output(path) as draft:
        clips = scenes_for(read_model(paper_model(draft, offline)), CHECKED_SCENES)
        for precision, check in stamp_precisions(draft, gv.Dataset(clips)).items():
            print(f"{path.stem} in {precision} {check}", file=sys.stderr)


def main(path: Path, offline: bool = False) -> None:
    paper_model(path, offline)


if __name__ == "__main__":
    typer.run(main)
