"""General runtimes on one model's bare network, each given its best chance."""

import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

import onnx

from benchmarks.peer_graphs import int8_graphs, peer_graph
from benchmarks.timing import Call
from geovis_edge.runtime.model_file import Arrays, Model
from geovis_edge.runtime.onnxruntime_import import import_onnxruntime

PACKAGES = ("torch", "onnxruntime", "openvino")

Bind = Callable[[Arrays], tuple[Call, Arrays]]
"""Puts inputs in place, and gives the call on one thread and its outputs by name."""


class Peer(NamedTuple):
    """One runtime in one precision, on one form of the graph."""

    name: str
    exact: bool
    graph: onnx.ModelProto
    load: Callable[[onnx.ModelProto], Bind]


def peers_for(model: Model, one_step: bool, samples: Sequence[Arrays]) -> Iterator[Peer]:
    """Those that are installed. With `samples` to calibrate on, their reduced precisions too."""
    installed = {name for name in PACKAGES if find_spec(name)}
    if not installed:
        return
    graphs = [peer_graph(model, form) for form in sorted({False, one_step})]
    graph = graphs[-1]
    int8 = int8_graphs(graph, samples) if samples and "onnxruntime" in installed else {}
    if "torch" in installed and find_spec("lightning"):
        yield Peer("PyTorch", True, graph, lambda _: _pytorch(model))
    if "onnxruntime" in installed:
        yield from (Peer("ONNX Runtime", True, form, _onnxruntime) for form in graphs)
        for form, quantized in int8.items():
            yield Peer(f"ONNX Runtime {form} int8", False, quantized, _onnxruntime)
    if "openvino" in installed:
        yield from (Peer("OpenVINO", True, form, _openvino) for form in graphs)
        if samples:
            yield Peer("OpenVINO f16 weights", False, graph, partial(_openvino, compress=True))
            offered = _import_openvino().Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
            for name, hint in (("BF16", "bf16"), ("FP16", "f16")):
                if name in offered:
                    yield Peer(f"OpenVINO {hint}", False, graph, partial(_openvino, hint=hint))
        if int8:
            yield Peer("OpenVINO static int8", False, int8["static"], _openvino)
        if int8 and one_step:
            # The file's graph keeps its GRUs in float32, which may pass where the other fails.
            gentler = int8_graphs(graphs[0], samples)["static"]
            yield Peer("OpenVINO static int8, float GRU", False, gentler, _openvino)


def _pytorch(model: Model) -> Bind:
    import torch

    from geovis_edge.nn.interface import Inputs
    from geovis_edge.training import load_model

    torch.set_num_threads(1)
    network = torch.inference_mode()(load_model(model.source).network)

    def bind(inputs: Arrays) -> tuple[Call, Arrays]:
        call = partial(network, *Inputs.of(inputs, model.card.state_width))
        return call, {name: tensor.numpy() for name, tensor in call()._asdict().items()}

    return bind


def _onnxruntime(graph: onnx.ModelProto) -> Bind:
    onnxruntime = import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    data = graph.SerializeToString()
    session = onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"])

    def bind(inputs: Arrays) -> tuple[Call, Arrays]:
        binding = session.io_binding()
        for tensor in session.get_inputs():
            binding.bind_cpu_input(tensor.name, inputs[tensor.name])
        names = [tensor.name for tensor in session.get_outputs()]
        for name in names:
            binding.bind_output(name)
        call = partial(session.run_with_iobinding, binding)
        call()
        return call, dict(zip(names, binding.copy_outputs_to_cpu(), strict=True))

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

    def bind(inputs: Arrays) -> tuple[Call, Arrays]:
        results = request.infer({port.any_name: inputs[port.any_name] for port in network.inputs})
        outputs = {name: array for port, array in results.items() for name in port.names}
        return partial(request.infer, share_outputs=True), outputs

    return bind
