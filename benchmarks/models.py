"""The models that benchmarks time, and the real clips on which their labels are checked."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import geovis_edge as gv
from geovis_edge.runtime.card import Card
from geovis_edge.runtime.model_file import Model, read_model

KEPT = Path(__file__).parents[1] / "runs"


def model_named(name: str) -> Model:
    """A bundled model or a file; or "paper" or "paper-offline", which is made and checked once."""
    if name not in ("paper", "paper-offline"):
        return read_model(name)
    path = KEPT / f"{name}.onnx"
    if not path.exists():
        from benchmarks.paper_model import write_checked  # needs PyTorch

        KEPT.mkdir(exist_ok=True)
        write_checked(path, offline=name != "paper")
    return read_model(path)


def real_clips(card: Card, data: Path) -> list[gv.Clip]:
    """All of CAD-120, and for a model of zones UW-IOM too, held in memory."""
    return _clips(card.reads_objects, data)


@cache
def _clips(objects: bool, data: Path) -> list[gv.Clip]:
    from benchmarks.fixed_machines.real_people import lobby_clips  # needs scikit-learn

    clips = gv.read_dataset(data / "cad120").clips if objects else lobby_clips(data)
    return [
        replace(clip, tracks=replace(clip.tracks, chunks=list(clip.tracks.chunks()).__iter__))
        for clip in clips
    ]
