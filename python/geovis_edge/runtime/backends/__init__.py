"""Choosing what runs a model's network, and proving it on the model's probe."""

from importlib import import_module
from typing import NamedTuple, Protocol, cast

import numpy as np

from geovis_edge import _engine
from geovis_edge.errors import BackendError, ModelError
from geovis_edge.runtime.card import Card
from geovis_edge.runtime.model_file import Model

NAMES = ("cpu", "cuda", "tensorrt", "onnxruntime")
"""Each is a module here, imported only when it is asked for."""
NATIVE = ("cpu", "cuda")
"""These run only the networks of csrc/models."""

PROBE_TOLERANCE = 1e-3
REDUCED_PROBE_TOLERANCE = 0.05
"""Of each output's norm."""


class Backend(Protocol):
    """What each back end's module has."""

    def status(self) -> str:
        """Whether it can run on this machine: "yes (how)" or "no: why"."""

    def precisions(self, card: Card) -> tuple[str, ...]:
        """Those in which it can run this model, fastest first."""

    def network(self, model: Model, precision: str, threads: int) -> _engine.Network:
        """The model's network, ready to run."""


class Started(NamedTuple):
    """An engine that has passed the probe, and what `auto` came to."""

    backend: str
    precision: str
    engine: _engine.Engine


def describe_backends() -> dict[str, str]:
    """Each back end, with whether it can run on this machine."""
    return {name: _module(name).status() for name in NAMES}


def choose_precision(card: Card, backend: str, precision: str) -> str:
    """`auto` is the back end's fastest that passed the model's label check."""
    offered = _module(backend).precisions(card)
    if precision == "auto":
        precision = next((name for name in offered if name in card.precisions), "float32")
    if precision not in offered:
        raise BackendError(
            f'the "{backend}" back end has no precision "{precision}" here.'
            f" Use auto, {', '.join(offered)}."
        )
    return precision


def start_engine(model: Model, backend: str, threads: int, precision: str = "auto") -> Started:
    """Load a model into a back end. What was asked for by name runs, or is an error."""
    card = model.card
    if backend == "auto":
        backend = "cpu" if card.native else "onnxruntime"
    precision = choose_precision(card, backend, precision)
    if backend in NATIVE and not card.native:
        raise BackendError(
            f'the "{backend}" back end does not have the network of {model.source}.'
            ' Use backend="onnxruntime".'
        )
    try:
        network = _module(backend).network(model, precision, threads)
        engine = _engine.Engine(card.features, card.decoding, network, threads)
        if not reproduces_probe(engine, model, precision):
            raise ModelError(
                f"it does not reproduce its probe in {precision}. The file is damaged, or its"
                ' network was changed and needs backend="onnxruntime".'
            )
    except (ModelError, LookupError, ValueError) as error:
        raise ModelError(f'{model.source} cannot run on "{backend}": {error}') from error
    return Started(backend, precision, engine)


def reproduces_probe(engine: _engine.Engine, model: Model, precision: str) -> bool:
    """Whether an engine gives what PyTorch gave, as nearly as its precision allows."""
    outputs = zip(engine.forward(model.probe_inputs), model.probe_outputs, strict=True)
    pairs = [(got.ravel(), wanted.ravel()) for got, wanted in outputs]
    if precision == "float32":
        return all(np.allclose(*pair, PROBE_TOLERANCE, PROBE_TOLERANCE) for pair in pairs)
    _, _, targets, gates, _ = pairs
    if np.any((gates[0] > 0) != (gates[1] > 0)):
        # Rounding moved a gate across its threshold, so only what precedes the gate compares.
        pairs = [targets, gates]
    norm = np.linalg.norm
    return all(
        norm(got - wanted) <= REDUCED_PROBE_TOLERANCE * norm(wanted) for got, wanted in pairs
    )


def _module(name: str) -> Backend:
    if name not in NAMES:
        raise BackendError(f'back end "{name}" is unknown. Use auto, {", ".join(NAMES)}.')
    return cast(Backend, import_module(f"{__name__}.{name}"))
