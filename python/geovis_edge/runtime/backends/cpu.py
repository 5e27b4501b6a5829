"""The native engine on this machine's processor."""

import os

from geovis_edge import _engine
from geovis_edge.errors import BackendError
from geovis_edge.runtime.card import Card
from geovis_edge.runtime.model_file import Model


def instruction_set() -> str:
    """The native kernels in use: the CPU's best, or those that GEOVIS_ISA names."""
    return os.environ.get("GEOVIS_ISA") or _engine.instruction_sets()[0]


def status() -> str:
    return f"yes ({instruction_set()})"


def precisions(card: Card) -> tuple[str, ...]:
    return ("float32",)


def network(model: Model, precision: str, threads: int) -> _engine.Network:
    card = model.card
    if not card.native:
        raise BackendError(
            f'the "cpu" back end does not have the network of {model.source}.'
            ' Use backend="onnxruntime".'
        )
    return _engine.Network.native(
        card.family, instruction_set(), model.weights, card.features, card.decoding
    )
