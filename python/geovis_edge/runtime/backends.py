"""Choosing what runs a model's network, and proving it on the model's probe."""

import os
from collections.abc import Callable
from importlib.util import find_spec

import numpy as np

from geovis_edge import _engine
from geovis_edge.data.chunk import Floats
from geovis_edge.errors import BackendError, ModelError
from geovis_edge.runtime.model_file import Arrays, Model
from geovis_edge.runtime.onnxruntime_import import import_onnxruntime

PROBE_TOLERANCE = 1e-3
_NOT_BUILT = ("cuda", "tensorrt")


def instruction_set() -> str:
    """The native kernels in use: the CPU's best, or those that GEOVIS_ISA names."""
    return os.environ.get("GEOVIS_ISA") or _engine.instruction_sets()[0]


def describe_backends() -> dict[str, str]:
    """Each back end, with whether it can run on this machine."""
    extra = 'no: pip install "geovis-edge[onnxruntime]"'
    return {
        "cpu": f"yes ({instruction_set()})",
        "onnxruntime": "yes" if find_spec("onnxruntime") else extra,
        **dict.fromkeys(_NOT_BUILT, "no: not in this version"),
    }


def start_engine(model: Model, backend: str, threads: int) -> tuple[str, _engine.Engine]:
    """The back end's name, with `auto` resolved, and an engine that has passed the probe."""
    card = model.card
    if backend == "auto":
        backend = "cpu" if card.native else "onnxruntime"
    if backend not in _NETWORKS:
        problem = "is not in this version" if backend in _NOT_BUILT else "is unknown"
        raise BackendError(f'back end "{backend}" {problem}. Use auto, {", ".join(_NETWORKS)}.')
    try:
        network = _NETWORKS[backend](model, threads)
        engine = _engine.Engine(card.features, card.decoding, network, threads)
        outputs = engine.forward(model.probe_inputs)
        for got, wanted in zip(outputs, model.probe_outputs, strict=True):
            if not np.allclose(got.ravel(), wanted.ravel(), PROBE_TOLERANCE, PROBE_TOLERANCE):
                raise ModelError(
                    "it does not reproduce its probe. The file is damaged, or its network was"
                    ' changed and needs backend="onnxruntime".'
                )
    except (ModelError, LookupError, ValueError) as error:
        raise ModelError(f'{model.source} cannot run on "{backend}": {error}') from error
    return backend, engine


def _native(model: Model, threads: int) -> _engine.Network:
    card = model.card
    if not card.native:
        raise BackendError(
            f'the "cpu" back end does not have the network of {model.source}.'
            ' Use backend="onnxruntime".'
        )
    return _engine.Network.native(
        card.family, instruction_set(), model.weights, card.features, card.decoding
    )


def _onnxruntime(model: Model, threads: int) -> _engine.Network:
    onnxruntime = import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # ONNX Runtime's errors have no base class of their own.
    try:
        data = model.graph.SerializeToString()
        session = onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"])
        names = [tensor.name for tensor in session.get_inputs()]
    except Exception as error:
        raise ModelError(str(error)) from error

    def run(inputs: Arrays) -> list[Floats]:
        try:
            return list(session.run(None, {name: inputs[name] for name in names}))
        except Exception as error:
            raise ModelError(str(error)) from error

    return _engine.Network.from_function(run, model.card.features, model.card.state_width)


_NETWORKS: dict[str, Callable[[Model, int], _engine.Network]] = {
    "cpu": _native,
    "onnxruntime": _onnxruntime,
}
