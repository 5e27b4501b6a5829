"""The folder of converted networks, filled at first use."""

import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path

import onnx
from safetensors.numpy import load

from geovis_edge.formats.atomic import PathLike, atomic_output
from geovis_edge.video.models import downloads
from geovis_edge.video.models.backbones import build_mobilenet, build_resnet
from geovis_edge.video.models.blazepose import build_blazepose
from geovis_edge.video.models.detr import build_detr
from geovis_edge.video.models.quantize import quantize

CONVERSION = 1  # in each file's name; rises when a converted graph changes

RECIPES: dict[
    str, tuple[downloads.HubWeights | downloads.WheelWeights, Callable[[bytes], onnx.ModelProto]]
] = {
    "detr": (downloads.DETR, lambda content: build_detr(load(content))),
    "detr-int8": (downloads.DETR, lambda content: quantize(build_detr(load(content)))),
    "blazepose": (downloads.BLAZEPOSE, build_blazepose),
    "mobilenet": (downloads.MOBILENET, lambda content: build_mobilenet(load(content))),
    "resnet50": (downloads.RESNET, lambda content: build_resnet(load(content))),
}

_converting = threading.Lock()  # cameras that start together download once


def models_folder(folder: PathLike | None = None) -> Path:
    """`folder`, or $GEOVIS_MODELS, or geovis-edge in the user's cache."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    return Path(folder or os.environ.get("GEOVIS_MODELS") or cache / "geovis-edge").expanduser()


def model_file(name: str, folder: PathLike | None = None) -> Path:
    """The ONNX file of one of `RECIPES`. One that is in the folder needs no network."""
    path = models_folder(folder) / f"{name}.{CONVERSION}.onnx"
    with _converting:
        if not path.exists():
            weights, convert = RECIPES[name]
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_output(path) as draft:
                print(f"Downloading the weights in {weights.name}, once.", file=sys.stderr)
                content = downloads.fetch(weights)
                print(f"Converting them to {path}.", file=sys.stderr)
                onnx.save(convert(content), draft)
    return path
