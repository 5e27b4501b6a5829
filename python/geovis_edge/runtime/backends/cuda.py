"""The native engine on an NVIDIA GPU, through our own kernels."""

from importlib import import_module
from typing import Any

from geovis_edge import _engine
from geovis_edge.errors import BackendError
from geovis_edge.runtime.card import Card
from geovis_edge.runtime.model_file import Model

MODULE = "geovis_edge._cuda"


def load() -> Any:
    """The compiled CUDA module. It imports without a driver."""
    try:
        return import_module(MODULE)
    except ModuleNotFoundError:
        raise BackendError(
            "this geovis-edge was built without cuda. Put nvcc (CUDA 12.6 or newer) on PATH, and"
            " install the package again."
        ) from None


def status() -> str:
    try:
        name, major, minor = load().device()
    except BackendError as error:
        return f"no: {error}"
    return f"yes ({name}, sm_{major}{minor})"


def precisions(card: Card) -> tuple[str, ...]:
    return ("float16", "float32")


def network(model: Model, precision: str, threads: int) -> _engine.Network:
    card = model.card
    built: _engine.Network = load().network(
        card.family, precision == "float16", model.weights, card.features, card.decoding
    )
    return built
