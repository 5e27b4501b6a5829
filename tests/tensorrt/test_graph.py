"""The rewritten graphs against PyTorch."""

from functools import cache

import numpy as np
import onnx
import pytest
from benchmarks.fixed_machines.real_people import lobby_clips
from tests.nn.parity import assert_agrees, inputs_of
from tests.tensorrt.interpreter import Interpreter

import geovis_edge as gv
from geovis_edge.evaluation import check_labels
from geovis_edge.nn.interface import Outputs
from geovis_edge.runtime.backends import start_engine
from geovis_edge.runtime.backends.tensorrt.graph import tensorrt_graph
from geovis_edge.runtime.model_file import bundled_models, read_model
from geovis_edge.simulation.tabletop import simulate_tabletop
from geovis_edge.training import load_model

# onnx-tensorrt's table of supported operators has had each since TensorRT 8.5.
READ_BY_TENSORRT = {
    *("Add", "Cast", "Clip", "Concat", "Div", "Expand", "Gather", "Gemm", "Greater"),
    *("GreaterOrEqual", "GRU", "Identity", "LeakyRelu", "Less", "MatMul", "Max", "Min", "Mul"),
    *("Not", "Pad", "ReduceMax", "ReduceMean", "ReduceSum", "Relu", "Reshape", "Shape", "Sigmoid"),
    *("Slice", "Softmax", "Squeeze", "Sub", "Transpose", "Unsqueeze", "Where"),
}


@pytest.fixture
def model(request, name):
    return read_model(request.getfixturevalue("paper") if name == "paper" else name)


@pytest.mark.parametrize("precision", ["float32", "float16"])
@pytest.mark.parametrize("name", [*bundled_models(), "paper"])
def test_only_plugins_are_outside_what_tensorrt_reads(model, precision):
    standard, fused = (tensorrt_graph(model, precision, plugins) for plugins in (False, True))
    onnx.checker.check_model(standard, full_check=True)
    assert {node.op_type for node in standard.graph.node} <= READ_BY_TENSORRT
    plugins = [node.op_type for node in fused.graph.node if node.domain]
    geovis = model.card.family == "geovis"
    assert plugins == ["GeoVisChannelFusion", "GeoVisEntityAttention"] * geovis
    assert not fused.functions

    for tensor in (*fused.graph.input, *fused.graph.output):
        kind = tensor.type.tensor_type
        assert kind.elem_type in (onnx.TensorProto.FLOAT, onnx.TensorProto.INT32)
        assert all(axis.dim_value or axis.dim_param for axis in kind.shape.dim)


@pytest.mark.parametrize("plugins", ["0", "1"], ids=["standard", "plugins"])
@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-4), ("float16", 0.05)])
@pytest.mark.parametrize("name", ["tabletop", "tabletop-offline"])
def test_an_engine_matches_pytorch(trt, cuda, monkeypatch, model, precision, tolerance, plugins):
    """Each plugin launches its kernel's real source, on the CPU shim."""
    monkeypatch.setenv("GEOVIS_TENSORRT_PLUGINS", plugins)
    engine = start_engine(model, "tensorrt", 1, precision).engine
    scenes = [simulate_tabletop(3, 5, duration=0.3).tracks, simulate_tabletop(1, 0, 0.5).tracks]
    inputs = inputs_of(model.card.features, scenes, model.card.state_width)
    assert_agrees(engine, load_model(model.source).network, inputs, atol=tolerance)


@pytest.mark.parametrize("name", ["paper"])
def test_the_papers_size_reproduces_pytorchs_probe_with_plugins(trt, cuda, model):
    engine = start_engine(model, "tensorrt", 1, "float32").engine
    for got, wanted in zip(engine.forward(model.probe_inputs), model.probe_outputs, strict=True):
        np.testing.assert_allclose(got, wanted, atol=1e-3, rtol=0)


@cache
def real_clips(data, family):
    if family == "scene":
        return lobby_clips(data)
    return gv.read_dataset(data / "cad120").clips


@pytest.mark.parametrize("name", bundled_models())
def test_half_precision_passes_the_label_check_on_real_clips(model, shared_data):
    graph = Interpreter(tensorrt_graph(model, "float16", plugins=False))

    def run(inputs):
        values = graph(inputs)
        return [values.get(name, np.zeros(0)) for name in Outputs._fields]

    half = gv.Recognizer.from_function(model.card, run, "half")
    clips = real_clips(shared_data, model.card.family)
    result = check_labels(load_model(model.source).recognizer(), half, clips)
    print(result)
    assert result.passed, result


@pytest.mark.parametrize("name", ["tabletop", "lobby", "paper"])
def test_no_tensor_overflows_with_every_slot_masked_or_with_absurd_appearance(model):
    graph = Interpreter(tensorrt_graph(model, "float16", plugins=False))
    probe = model.probe_inputs
    # Features reach 4, and a frame's values 1e7.
    extremes = {
        name: 4 * np.sign(probe[name]) for name in probe if "pairs" in name or "key" in name
    }
    extremes |= {name: 1e7 * np.abs(probe[name]) for name in probe if "appearance" in name}
    for change in ({"links": np.full_like(probe["links"], -1)}, extremes):
        values = graph(probe | change)
        assert any(value.dtype == np.float16 for value in values.values())
        assert [name for name, value in values.items() if not np.isfinite(value).all()] == []
