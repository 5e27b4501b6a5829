"""General runtimes on one model's bare network, each given its best chance."""

import sys
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

import numpy as np
import onnx
from onnx import inliner

from benchmarks.timing import Call
from geovis_edge.runtime.model_file import Arrays, Model
from geovis_edge.runtime.onnxruntime_import import import_onnxruntime

CONSTANT_INPUTS = ("tracks", "places")
"""These do not change while the same entities stay in sight, so a peer may fold them."""


def peer_calls(model: Model, inputs: Arrays, expected: Any) -> Iterator[tuple[str, Call]]:
    """Each installed peer's call on one thread, with fixed shapes and its inputs already in place.

    A float32 peer must first give the `expected` scores for people.
    """
    for package, prepare in _PEERS.items():
        if find_spec(package) is None:
            print(f"{package} is not installed, so it is left out", file=sys.stderr)
            continue
        for name, call, scores in prepare(model, inputs):
            if "bf16" not in name:
                np.testing.assert_allclose(scores, expected, atol=1e-3, err_msg=name)
            yield name, call


def _fixed_graph(model: Model, inputs: Arrays) -> onnx.ModelProto:
    fixed = inliner.inline_local_functions(model.graph)
    for tensor in list(fixed.graph.input):
        array = inputs[tensor.name]
        if tensor.name in CONSTANT_INPUTS or not array.size:
            fixed.graph.input.remove(tensor)
            fixed.graph.initializer.append(onnx.numpy_helper.from_array(array, tensor.name))
            continue
        for dimension, size in zip(tensor.type.tensor_type.shape.dim, array.shape, strict=True):
            dimension.dim_value = size
    return fixed


def _pytorch(model: Model, inputs: Arrays) -> Iterator[tuple[str, Call, Any]]:
    import torch

    from geovis_edge.nn.interface import Inputs
    from geovis_edge.training import load_model

    torch.set_num_threads(1)
    network, tensors = load_model(model.source).network, Inputs.of(inputs, model.card.state_width)
    call: Call = torch.inference_mode()(lambda: network(*tensors))
    yield "PyTorch", call, call()[0].numpy()


def _onnxruntime(model: Model, inputs: Arrays) -> Iterator[tuple[str, Call, Any]]:
    onnxruntime = import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    graph = _fixed_graph(model, inputs).SerializeToString()
    session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    binding = session.io_binding()
    for tensor in session.get_inputs():
        binding.bind_cpu_input(tensor.name, inputs[tensor.name])
    for tensor in session.get_outputs():
        binding.bind_output(tensor.name)
    session.run_with_iobinding(binding)
    yield (
        "ONNX Runtime",
        lambda: session.run_with_iobinding(binding),
        binding.copy_outputs_to_cpu()[0],
    )


def _openvino(model: Model, inputs: Arrays) -> Iterator[tuple[str, Call, Any]]:
    # Without this package, OpenVINO falls back to a stub that sends nothing.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    core = openvino.Core()
    graph = core.read_model(_fixed_graph(model, inputs).SerializeToString(), b"")
    has_bf16 = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    for precision in ("f32", "bf16") if has_bf16 else ("f32",):
        settings = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_NUM_THREADS": 1,
            "INFERENCE_PRECISION_HINT": precision,
        }
        request = core.compile_model(graph, "CPU", settings).create_infer_request()
        results = request.infer({port.any_name: inputs[port.any_name] for port in graph.inputs})
        yield f"OpenVINO {precision}", lambda r=request: r.infer(share_outputs=True), results[0]  # type: ignore[misc]


_PEERS = {"torch": _pytorch, "onnxruntime": _onnxruntime, "openvino": _openvino}
