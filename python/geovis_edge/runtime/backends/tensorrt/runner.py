"""Enqueueing an engine on tensors that already lie on the GPU."""

from collections.abc import Callable, Mapping
from typing import Any

from geovis_edge.errors import BackendError, ModelError
from geovis_edge.runtime.backends.tensorrt.cache import Built
from geovis_edge.runtime.backends.tensorrt.library import logger

Tensors = Mapping[str, tuple[int, tuple[int, ...]]]
"""The address and the shape of each of the model's inputs and outputs."""
Run = Callable[[Tensors, int], None]
"""Adds one call to a CUDA stream."""


class Runner:
    """A loaded engine. Each profile has a context of its own, and no memory until it is used."""

    def __init__(self, trt: Any, built: Built) -> None:
        self.built = built
        self._trt = trt
        self._runtime = trt.Runtime(logger(trt))
        self._engine = engine = self._runtime.deserialize_cuda_engine(built.plan)
        _require(engine is not None, "load the engine")
        self._names = [engine.get_tensor_name(i) for i in range(engine.num_io_tensors)]
        self._inputs = {
            n for n in self._names if engine.get_tensor_mode(n) == trt.TensorIOMode.INPUT
        }
        self._contexts: dict[int, Any] = {}
        self._bound: Tensors = {}
        self._bound_profile = -1

    def enqueue(self, profile: int, tensors: Tensors, stream: int) -> None:
        """Add one call to a CUDA stream. The profile must hold its sizes."""
        context = self._contexts.get(profile)
        if context is None:
            context = self._contexts[profile] = self._new_context(profile, stream)
        if profile != self._bound_profile or tensors != self._bound:
            self._bound_profile = -1
            self._bind(context, tensors)
            self._bound_profile, self._bound = profile, dict(tensors)
        _require(context.execute_async_v3(stream), "run the engine")

    def _new_context(self, profile: int, stream: int) -> Any:
        strategy = self._trt.ExecutionContextAllocationStrategy.ON_PROFILE_CHANGE
        context = self._engine.create_execution_context(strategy)
        _require(
            context is not None and context.set_optimization_profile_async(profile, stream),
            f"reserve GPU memory for {self.built.profiles[profile].most}",
        )
        return context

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
