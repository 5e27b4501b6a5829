"""Real engines, built by TensorRT for RTX."""

import pytest
from onnx import helper

from geovis_edge.errors import BackendError
from geovis_edge.runtime.backends.tensorrt.builder import build_plan
from geovis_edge.runtime.backends.tensorrt.graph import tensorrt_graph
from geovis_edge.runtime.backends.tensorrt.profiles import plan_profiles
from geovis_edge.runtime.model_file import bundled_models, read_model


@pytest.mark.parametrize("precision", ["float32", "float16"])
@pytest.mark.parametrize("name", [*bundled_models(), "paper"])
def test_each_model_becomes_an_engine_with_dynamic_shapes(rtx, request, name, precision):
    model = read_model(request.getfixturevalue("paper") if name == "paper" else name)
    graph = tensorrt_graph(model, precision, plugins=False)
    for profile in plan_profiles(model.card):
        assert profile.least != profile.most
        assert len(build_plan(rtx, graph, profile)) > 2 * model.card.weights


def test_a_terminal_shows_the_builders_phases(rtx, monkeypatch, capfd):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    model = read_model("lobby")
    build_plan(rtx, tensorrt_graph(model, "float32", False), plan_profiles(model.card)[0])
    shown = capfd.readouterr()
    assert "%" in shown.err
    assert not shown.out


def test_a_graph_that_tensorrt_cannot_read_is_an_error_that_names_the_node(rtx):
    model = read_model("lobby")
    graph = tensorrt_graph(model, "float32", False)
    graph.graph.node.append(helper.make_node("Det", ["state"], ["unread"]))
    with pytest.raises(BackendError, match=r"cannot read the graph.*Det"):
        build_plan(rtx, graph, plan_profiles(model.card)[0])
