"""The parts of TensorRT that need a GPU, with the rules of its documentation, on ONNX Runtime.

Everything else comes from the real bindings: enums, plugin classes and the plugin registry. Device
addresses are host addresses, as on the CUDA shim. test_names.py holds each public name here to the
real class of the same name.
"""

import ctypes
import math
import pickle
from functools import partial

import numpy as np
import onnx
from tests.tensorrt.interpreter import Interpreter
from tests.tensorrt.plugin_calls import REGISTERED, create, enqueue, owned, serialized


class TensorRT:
    """In place of the module. `reset` has what tests set and read."""

    def __init__(self, bindings):
        self.bindings = bindings
        self.Builder = partial(Builder, self)
        self.Runtime = partial(Runtime, self)
        self.OnnxParser = partial(OnnxParser, self)
        self.DimsExprs = lambda rank: [None] * rank
        self.reset()

    def reset(self):
        self.__version__ = self.bindings.__version__
        self.builds, self.contexts, self.calls = [], [], []
        self.driver = 0
        """An engine from another one does not load."""
        self.starts = True
        """On a driver older than its CUDA, it does not."""
        self.faulty_build = None
        """The engine of this number computes wrongly."""

    def __getattr__(self, name):
        return getattr(self.bindings, name)


class INetworkDefinition:
    __slots__ = ("_graph", "_plugins")


class OnnxParser:
    __slots__ = ("_network", "_trt", "_unknown")

    def __init__(self, trt, network, logger):
        self._trt, self._network = trt, network

    def parse(self, model):
        trt, network = self._trt, self._network
        network._graph, network._plugins = onnx.ModelProto.FromString(model), {}
        onnx.checker.check_model(model, full_check=True)
        for node in filter(lambda node: node.domain, network._graph.graph.node):
            creator = trt.get_plugin_registry().get_creator(node.op_type, *REGISTERED)
            if creator is None:
                self._unknown = f"no plugin {node.op_type}"
                return False
            given = {attribute.name: [attribute.i] for attribute in node.attribute}
            fields = {field.name: given[field.name] for field in creator.field_names}
            network._plugins[node.name] = owned(create(trt, node.op_type, fields, "BUILD").clone())
        return True

    def get_error(self, index):
        return self._unknown


class IOptimizationProfile:
    __slots__ = ("_shapes",)

    def __init__(self):
        self._shapes = {}

    def set_shape(self, input, min, opt, max):
        assert all(a <= b <= c for a, b, c in zip(min, opt, max, strict=True))
        self._shapes[input] = min, opt, max


class IBuilderConfig:
    __slots__ = ("_cleared", "_profiles", "progress_monitor")

    def __init__(self):
        self._cleared, self._profiles = [], []

    def clear_flag(self, flag):
        self._cleared.append(flag)

    def add_optimization_profile(self, profile):
        self._profiles.append(profile._shapes)


class Builder:
    __slots__ = ("_trt",)

    def __init__(self, trt, logger):
        self._trt = trt

    def create_network(self, flags):
        assert flags == 1 << int(self._trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED)
        return INetworkDefinition()

    def create_builder_config(self):
        return IBuilderConfig()

    def create_optimization_profile(self):
        return IOptimizationProfile()

    def build_serialized_network(self, network, config):
        trt = self._trt
        assert trt.BuilderFlag.TF32 in config._cleared
        # With several, TensorRT before 10.8 can compute wrongly.
        (profile,) = config._profiles
        number = len(trt.builds)
        trt.builds.append(profile)
        plugins = {
            node: (plugin.plugin_name, serialized(plugin))
            for node, plugin in network._plugins.items()
        }
        graph = network._graph.SerializeToString()
        return pickle.dumps((trt.driver, graph, profile, plugins, number))


class Runtime:
    __slots__ = ("_trt",)

    def __init__(self, trt, logger):
        if not trt.starts:
            raise TypeError("pybind11::init(): factory function returned nullptr")
        self._trt = trt

    def deserialize_cuda_engine(self, serialized_engine):
        driver, *parts = pickle.loads(serialized_engine)
        return ICudaEngine(self._trt, *parts) if driver == self._trt.driver else None


class ICudaEngine:
    __slots__ = ("_inputs", "_model", "_names", "_number", "_plugins", "_profile", "_trt")

    def __init__(self, trt, graph, profile, plugins, number):
        self._trt, self._profile, self._number = trt, profile, number
        self._model = onnx.ModelProto.FromString(graph)
        self._plugins = {node: create(trt, *stored, "RUNTIME") for node, stored in plugins.items()}
        self._inputs = {
            tensor.name: onnx.helper.tensor_dtype_to_np_dtype(tensor.type.tensor_type.elem_type)
            for tensor in self._model.graph.input
        }
        self._names = [*self._inputs, *(tensor.name for tensor in self._model.graph.output)]

    @property
    def num_io_tensors(self):
        return len(self._names)

    def get_tensor_name(self, index):
        return self._names[index]

    def get_tensor_mode(self, name):
        return (
            self._trt.TensorIOMode.INPUT if name in self._inputs else self._trt.TensorIOMode.OUTPUT
        )

    def create_execution_context(self):
        self._trt.contexts.append(self._number)
        return IExecutionContext(self)


class IExecutionContext:
    __slots__ = ("_addresses", "_engine", "_run", "_shapes", "_stream")

    def __init__(self, engine):
        self._engine, self._stream = engine, 0
        self._shapes, self._addresses = {}, {}
        plugins = {
            node: partial(self._enqueue_plugin, owned(plugin.attach_to_context(None)))
            for node, plugin in engine._plugins.items()
        }
        self._run = Interpreter(engine._model, plugins)

    def set_input_shape(self, name, shape):
        least, _, most = self._engine._profile[name]
        self._shapes = {n: self._shapes.get(n) for n in self._engine._inputs} | {name: shape}
        return all(a <= b <= c for a, b, c in zip(least, shape, most, strict=True))

    def get_tensor_shape(self, name):
        if name not in self._shapes:
            zeros = {n: np.zeros(self._shapes[n], kind) for n, kind in self._engine._inputs.items()}
            self._shapes = {name: value.shape for name, value in self._run(zeros).items()}
        return self._shapes[name]

    def set_tensor_address(self, name, memory):
        self._addresses[name] = memory
        return name in self._engine._names and memory % 256 == 0

    def execute_async_v3(self, stream_handle):
        engine, self._stream = self._engine, stream_handle
        engine._trt.calls.append((engine._number, self._shapes["tracks"]))
        values = self._run({name: self._array(name, kind) for name, kind in engine._inputs.items()})
        for name in engine._names[len(engine._inputs) :]:
            output = self._array(name, np.dtype(np.float32))
            assert (values[name].shape, values[name].dtype) == (output.shape, output.dtype)
            output[:] = values[name] + (engine._number == engine._trt.faulty_build)
        return True

    def _array(self, name, dtype):
        shape = self.get_tensor_shape(name)
        memory = (ctypes.c_char * (math.prod(shape) * dtype.itemsize)).from_address
        return np.frombuffer(memory(self._addresses[name]), dtype).reshape(shape)

    def _enqueue_plugin(self, plugin, *arrays):
        return [enqueue(self._engine._trt, plugin, arrays, self._stream)]
