"""The folder of named networks, filled at first use."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import onnx
from safetensors.numpy import load

from geovis_edge.errors import ModelError
from geovis_edge.formats.atomic import PathLike, atomic_output
from geovis_edge.video.models import downloads
from geovis_edge.video.models.backbones import build_mobilenet, build_resnet
from geovis_edge.video.models.detr import build_detr
from geovis_edge.video.models.graph import Weights
from geovis_edge.video.models.quantize import quantize


class Recipe(NamedTuple):
    file: str
    """The maker's name for it, or ours, with a number that rises when the conversion changes."""
    weights: downloads.Weights
    build: Callable[[Weights], onnx.ModelProto] | None = None


RECIPES = {
    "yolox-nano": Recipe(downloads.YOLOX_NANO.name, downloads.YOLOX_NANO),
    "movenet": Recipe(downloads.MOVENET.name, downloads.MOVENET),
    "detr": Recipe("detr.1.onnx", downloads.DETR, build_detr),
    "detr-int8": Recipe("detr-int8.1.onnx", downloads.DETR, lambda w: quantize(build_detr(w))),
    "blazepose": Recipe(Path(downloads.BLAZEPOSE.member).name, downloads.BLAZEPOSE),
    "mobilenet": Recipe("mobilenet.1.onnx", downloads.MOBILENET, build_mobilenet),
    "resnet50": Recipe("resnet50.1.onnx", downloads.RESNET, build_resnet),
}


def models_folder(folder: PathLike | None = None) -> Path:
    """`folder`, or $GEOVIS_MODELS, or geovis-edge in the user's cache."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    return Path(folder or os.environ.get("GEOVIS_MODELS") or cache / "geovis-edge").expanduser()


def model_file(name: str, folder: PathLike | None = None, fetch: bool = True) -> Path:
    """The file of one of `RECIPES`. One that is in the folder is used as it is."""
    file, weights, build = RECIPES[name]
    path = models_folder(folder) / file
    if not path.exists():
        if not fetch:
            raise ModelError(f"there is no file {path}.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_output(path) as draft:
            print(f"Downloading {weights.name} to {path.parent}.", file=sys.stderr)
            content = downloads.fetch(weights)
            draft.write_bytes(build(load(content)).SerializeToString() if build else content)
    return path
