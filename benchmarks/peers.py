"""General runtimes on one model's bare network, each given its best chance."""

import logging
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import onnx
from onnx import inliner

from benchmarks.timing import Call
from geovis_edge.runtime.model_file import Arrays, Model
from geovis_edge.runtime.onnxruntime_import import import_onnxruntime

CONSTANT_INPUTS = ("tracks", "places")
"""These do not change while the same entities stay in sight, so a peer may fold them."""

Bind = Callable[[Arrays], tuple[Call, Sequence[Any]]]
"""Puts inputs in place, and gives the call on one thread and its outputs."""


class Peer(NamedTuple):
    """One runtime in one precision."""

    name: str
    exact: bool
    graph: onnx.ModelProto
    load: Callable[[onnx.ModelProto], Bind]

    def fixed(self, inputs: Arrays) -> tuple[Call, Sequence[Any]]:
        """Compiled for these very shapes."""
        graph = onnx.ModelProto()
        graph.CopyFrom(self.graph)
        for tensor in list(graph.graph.input):
            array = inputs[tensor.name]
            if tensor.name in CONSTANT_INPUTS or not array.size:
                graph.graph.input.remove(tensor)
                graph.graph.initializer.append(onnx.numpy_helper.from_array(array, tensor.name))
                continue
            for dimension, size in zip(tensor.type.tensor_type.shape.dim, array.shape, strict=True):
                dimension.dim_value = size
        return self.load(graph)(inputs)


def peers_for(model: Model, samples: Sequence[Arrays] | None) -> Iterator[Peer]:
    """Those that are installed. With `samples` to calibrate on, their reduced precisions too."""
    installed = {name for name in ("torch", "onnxruntime", "openvino") if find_spec(name)}
    for missing in {"torch", "onnxruntime", "openvino"} - installed:
        print(f"{missing} is not installed, so it is left out", file=sys.stderr)
    logging.getLogger().setLevel(logging.ERROR)
    graph = inliner.inline_local_functions(model.graph)
    if find_spec("onnxscript"):
        from onnxscript import optimizer

        # The model file's graph is not simplified, so that its weights keep their names.
        graph = optimizer.optimize(graph)
    int8 = _int8_graphs(graph, samples) if samples and "onnxruntime" in installed else {}
    if "torch" in installed:
        yield Peer("PyTorch", True, graph, lambda _: _pytorch(model))
    if "onnxruntime" in installed:
        yield Peer("ONNX Runtime", True, graph, _onnxruntime)
        for form, quantized in int8.items():
            yield Peer(f"ONNX Runtime {form} int8", False, quantized, _onnxruntime)
    if "openvino" in installed:
        yield Peer("OpenVINO", True, graph, _openvino)
        if samples:
            yield Peer("OpenVINO f16 weights", False, graph, partial(_openvino, compress=True))
            offered = _import_openvino().Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
            for name, hint in (("BF16", "bf16"), ("FP16", "f16")):
                if name in offered:
                    yield Peer(f"OpenVINO {hint}", False, graph, partial(_openvino, hint=hint))
        if int8:
            yield Peer("OpenVINO static int8", False, int8["static"], _openvino)


def _int8_graphs(graph: onnx.ModelProto, samples: Sequence[Arrays]) -> dict[str, onnx.ModelProto]:
    """The dense layers in int8, but for the narrow ones, which our engine also leaves."""
    import_onnxruntime()
    from onnxruntime import quantization

    from geovis_edge.runtime.backends.cpu import instruction_set

    class Samples(quantization.CalibrationDataReader):  # type: ignore[misc]
        get_next = staticmethod(partial(next, iter(samples), None))

    wide = {t.name for t in graph.graph.initializer if len(t.dims) == 2 and min(t.dims) > 16}
    turns = [node for node in graph.graph.node if node.op_type == "Transpose"]
    wide |= {node.output[0] for node in turns if node.input[0] in wide}
    names = [node.name for node in graph.graph.node if wide.intersection(node.input)]
    options = {
        "nodes_to_quantize": names + [f"{name}_MatMul" for name in names],
        "op_types_to_quantize": ["Gemm", "MatMul"],
        "per_channel": True,
        # Without VNNI, x86's 8-bit products saturate unless the weights keep to 7 bits.
        "reduce_range": instruction_set() in ("avx2", "sse2"),
    }
    with tempfile.TemporaryDirectory() as folder:
        source, dynamic, static = (Path(folder, name) for name in ("source", "dynamic", "static"))
        onnx.save(graph, source)
        quantization.quantize_dynamic(source, dynamic, **options)
        quantization.quantize_static(
            source,
            static,
            Samples(),
            activation_type=quantization.QuantType.QUInt8,
            extra_options={"OpTypesToExcludeOutputQuantization": ["Gemm", "MatMul"]},
            **options,
        )
        return {path.name: onnx.load(path) for path in (dynamic, static)}


def _pytorch(model: Model) -> Bind:
    import torch

    from geovis_edge.nn.interface import Inputs
    from geovis_edge.training import load_model

    torch.set_num_threads(1)
    network = torch.inference_mode()(load_model(model.source).network)

    def bind(inputs: Arrays) -> tuple[Call, Sequence[Any]]:
        call = partial(network, *Inputs.of(inputs, model.card.state_width))
        return call, [tensor.numpy() for tensor in call()]

    return bind


def _onnxruntime(graph: onnx.ModelProto) -> Bind:
    onnxruntime = import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    data = graph.SerializeToString()
    session = onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"])

    def bind(inputs: Arrays) -> tuple[Call, Sequence[Any]]:
        binding = session.io_binding()
        for tensor in session.get_inputs():
            binding.bind_cpu_input(tensor.name, inputs[tensor.name])
        for tensor in session.get_outputs():
            binding.bind_output(tensor.name)
        call = partial(session.run_with_iobinding, binding)
        call()
        return call, binding.copy_outputs_to_cpu()

    return bind


def _import_openvino() -> Any:
    # Without this package, OpenVINO falls back to a stub that sends nothing.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    return openvino


def _openvino(graph: onnx.ModelProto, hint: str = "f32", compress: bool = False) -> Bind:
    openvino = _import_openvino()
    core = openvino.Core()
    network = core.read_model(graph.SerializeToString(), b"")
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": 1,
        "INFERENCE_PRECISION_HINT": hint,
    }
    with tempfile.TemporaryDirectory() as folder:
        if compress:
            openvino.save_model(network, f"{folder}/half.xml", compress_to_fp16=True)
            network = core.read_model(f"{folder}/half.xml")
        request = core.compile_model(network, "CPU", settings).create_infer_request()

    def bind(inputs: Arrays) -> tuple[Call, Sequence[Any]]:
        results = request.infer({port.any_name: inputs[port.any_name] for port in network.inputs})
        return partial(request.infer, share_outputs=True), results.to_tuple()

    return bind
