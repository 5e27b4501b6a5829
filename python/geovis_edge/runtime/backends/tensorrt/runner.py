"""Enqueueing an engine on tensors that already lie on the GPU."""

from collections.abc import Mapping
from typing import Any

from geovis_edge.errors import BackendError, ModelError
from geovis_edge.runtime.backends.tensorrt.cache import Built
from geovis_edge.runtime.backends.tensorrt.library import logger

Tensors = Mapping[str, tuple[int, tuple[int, ...]]]
"""The address and the shape of each of the model's inputs and outputs."""


class Runner:
    """One engine, which takes no memory on the GPU until it is used."""

    def __init__(self, trt: Any, built: Built) -> None:
        self.built = built
        self._trt = trt
        self._context: Any = None
        self._bound: Tensors = {}

    def enqueue(self, tensors: Tensors, stream: int) -> None:
        """Add one call to a CUDA stream. The engine's profile must hold its sizes."""
        if self._context is None:
            self._load()
        if tensors != self._bound:
            self._bound = {}
            self._bind(self._context, tensors)
            self._bound = dict(tensors)
        _require(self._context.execute_async_v3(stream), "run the engine")

    def _load(self) -> None:
        trt = self._trt
        self._runtime = trt.Runtime(logger(trt))
        self._engine = engine = self._runtime.deserialize_cuda_engine(self.built.plan)
        _require(engine is not None, "load the engine")
        self._names = [engine.get_tensor_name(i) for i in range(engine.num_io_tensors)]
        self._inputs = {
            n for n in self._names if engine.get_tensor_mode(n) == trt.TensorIOMode.INPUT
        }
        self._context = engine.create_execution_context()
        _require(self._context is not None, f"reserve GPU memory for {self.built.profile.most}")

    def _bind(self, context: Any, tensors: Tensors) -> None:
        for name in self._inputs:
            _require(context.set_input_shape(name, tensors[name][1]), f"take the shape of {name}")
        for name in self._names:
            address, shape = tensors[name]
            # An output of another shape would be written past its buffer.
            if (actual := tuple(context.get_tensor_shape(name))) != tuple(shape):
                raise ModelError(f"expected {name} of shape {shape}, but the engine has {actual}.")
            _require(context.set_tensor_address(name, address), f"take the address of {name}")


def _require(succeeded: bool, action: str) -> None:
    if not succeeded:
        raise BackendError(f"TensorRT could not {action}, and has printed why.")
