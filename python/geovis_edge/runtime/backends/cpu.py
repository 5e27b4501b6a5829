"""The native engine on this machine's processor."""

import os

from geovis_edge import _engine
from geovis_edge.runtime.card import Card
from geovis_edge.runtime.model_file import Model

CACHED_WEIGHTS = 1_000_000
"""Past this many, reading the weights costs more than widening them."""


def instruction_set() -> str:
    """The native kernels in use: the CPU's best, or those that GEOVIS_ISA names."""
    return os.environ.get("GEOVIS_ISA") or _engine.instruction_sets()[0]


def status() -> str:
    return f"yes ({instruction_set()})"


def precisions(card: Card) -> tuple[str, ...]:
    large = card.weights > CACHED_WEIGHTS
    if instruction_set() == "neon":
        # Its 16-bit products are no wider than its float ones, so only smaller weights can gain.
        floats = ("bfloat16", "float32") if large else ("float32", "bfloat16")
        return (*floats, "int8", "int16")
    if large:
        return ("int8", "int16", "bfloat16", "float32")
    return ("int16", "int8", "float32", "bfloat16")


def network(model: Model, precision: str, threads: int) -> _engine.Network:
    card = model.card
    return _engine.Network.native(
        card.family, instruction_set(), model.weights, card.features, card.decoding, precision
    )
