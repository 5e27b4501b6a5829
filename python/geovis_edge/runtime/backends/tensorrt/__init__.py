"""The model's graph compiled by TensorRT, with our CUDA kernels as plugins."""

import os

from geovis_edge import _engine
from geovis_edge.errors import BackendError
from geovis_edge.runtime.backends.tensorrt import library
from geovis_edge.runtime.backends.tensorrt.compiled import Compiler
from geovis_edge.runtime.card import Card
from geovis_edge.runtime.model_file import Model

FAMILIES = ("geovis", "scene")
"""The window baselines have shapes that depend on their inputs' values."""


def status() -> str:
    try:
        return f"yes ({library.load().__version__})"
    except BackendError as error:
        return f"no: {error}"


def precisions(card: Card) -> tuple[str, ...]:
    return ("float16", "float32")


def network(model: Model, precision: str, threads: int) -> _engine.Network:
    compiler = Compiler(model, precision, os.environ.get("GEOVIS_TENSORRT_PLUGINS") != "0")
    return compiler.network()
