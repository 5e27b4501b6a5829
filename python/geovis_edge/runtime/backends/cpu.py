"""The native engine on this machine's processor."""

import os

from geovis_edge import _engine
from geovis_edge.runtime.card import Card
from geovis_edge.runtime.model_file import Model

CACHED_WEIGHTS = 1_000_000
"""Past this many, reading the weights costs more than widening them."""
BYTE_PRODUCTS = ("avx512", "avxvnni", "neondot")
"""The other instruction sets get the sums of `w8a8` from 16-bit products, which gains nothing."""


def instruction_set() -> str:
    """The native kernels in use: the CPU's best, or those that GEOVIS_ISA names."""
    return os.environ.get("GEOVIS_ISA") or _engine.instruction_sets()[0]


def status() -> str:
    return f"yes ({instruction_set()})"


def precisions(card: Card) -> tuple[str, ...]:
    large, kernels = card.weights > CACHED_WEIGHTS, instruction_set()
    if kernels.startswith("neon"):
        # Its 16-bit products are no wider than its float ones, so only smaller weights can gain.
        floats = ("bfloat16", "float32") if large else ("float32", "bfloat16")
        others = (*floats, "int8", "int16")
    elif large:
        others = ("int8", "int16", "bfloat16", "float32")
    else:
        others = ("int16", "int8", "float32", "bfloat16")
    return ("w8a8", *others) if kernels in BYTE_PRODUCTS else (*others, "w8a8")


def network(model: Model, precision: str, threads: int) -> _engine.Network:
    card = model.card
    return _engine.Network.native(
        card.family, instruction_set(), model.weights, card.features, card.decoding, precision
    )
