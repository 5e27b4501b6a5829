"""The label check of each reduced precision, for the bundled models on real clips.

python -m benchmarks.precisions ../shared/data [--stamp]
"""

from dataclasses import replace
from pathlib import Path

import typer

import geovis_edge as gv
from benchmarks.fixed_machines.real_people import lobby_clips
from geovis_edge.runtime.card import Card
from geovis_edge.runtime.model_file import BUNDLED, bundled_models
from geovis_edge.training import load_model, stamp_precisions
from geovis_edge.training.precisions import check_precisions


def real_clips(card: Card, data: Path) -> list[gv.Clip]:
    """All of CAD-120, and for a model of zones UW-IOM too, held in memory."""
    clips = gv.read_dataset(data / "cad120").clips if card.reads_objects else lobby_clips(data)
    return [
        replace(clip, tracks=replace(clip.tracks, chunks=list(clip.tracks.chunks()).__iter__))
        for clip in clips
    ]


def main(data: Path, model: list[str] | None = None, stamp: bool = False) -> None:
    """`data` holds cad120/ and uw_iom/. `stamp` writes the result into the bundled files."""
    for name in model or bundled_models():
        trained = load_model(name)
        clips = real_clips(trained.card, data)
        if stamp:
            checks = stamp_precisions(BUNDLED / f"{name}.onnx", gv.Dataset(clips))
        else:
            checks = check_precisions(trained, clips)
        for precision, check in checks.items():
            print(f"{name} in {precision} {check}", flush=True)


if __name__ == "__main__":
    typer.run(main)
