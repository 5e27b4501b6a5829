"""`geovis export`, and the function behind it."""

import shutil

import numpy as np
import onnx
import pytest
from msgspec.structs import replace
from tests.runtime.playback import SIZE
from typer.testing import CliRunner

import geovis_edge as gv
from geovis_edge.cli.main import app
from geovis_edge.runtime.backends.tensorrt.export import export_tensorrt
from geovis_edge.runtime.model_file import BUNDLED, read_model, write_model
from geovis_edge.runtime.onnxruntime_import import import_onnxruntime
from geovis_edge.simulation.tabletop import simulate_tabletop


def export(*words):
    result = CliRunner().invoke(app, ["export", *map(str, words)], catch_exceptions=False)
    return result.stdout.strip()


def test_the_back_end_takes_the_exported_engine(trt, cuda, monkeypatch):
    path = export("tabletop", "--streams", 40, "--people", 3, "--objects", 5, "--no-plugins")
    assert "standard" in path
    monkeypatch.setenv("GEOVIS_TENSORRT_PLUGINS", "0")
    recognizer = gv.Recognizer(backend="tensorrt")
    streams = [recognizer.stream("coco17", SIZE) for _ in range(40)]
    for frame in simulate_tabletop(3, 5, duration=0.2).tracks:
        updates = recognizer.push(dict.fromkeys(streams, frame))
    assert len(updates[streams[-1]].people) == 3
    live, _ = trt.builds
    assert tuple(live["tracks"][1]) == trt.calls[-1][1] == (1, 320)


def test_an_engine_file_is_what_tensorrt_loads(trt, cuda, tmp_path):
    assert export("lobby", "--output", tmp_path / "a.engine") == str(tmp_path / "a.engine")
    assert trt.Runtime(None).deserialize_cuda_engine((tmp_path / "a.engine").read_bytes())


def test_a_refused_engine_leaves_no_file(trt, cuda, tmp_path):
    trt.faulty_build = 0
    with pytest.raises(gv.ModelError, match="does not reproduce"):
        export_tensorrt("lobby", tmp_path / "a.engine")
    assert not list(tmp_path.iterdir())


def test_the_standard_graph_needs_no_gpu_and_runs_in_another_runtime(tmp_path):
    export("tabletop", "--no-plugins", "--precision", "float32", "--output", tmp_path / "a.onnx")
    model = read_model("tabletop")
    session = import_onnxruntime().InferenceSession(tmp_path / "a.onnx")
    outputs = session.run(None, {i.name: model.probe_inputs[i.name] for i in session.get_inputs()})
    for got, wanted in zip(outputs, model.probe_outputs, strict=True):
        np.testing.assert_allclose(got, wanted, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"streams": 0}, "streams must be from 1 to 1024, but got 0"),
        ({"people": 10**9}, "people must be from 1 to 1000"),
        ({"objects": 2.5}, "objects must be"),
        ({"precision": "int8"}, "float16, float32"),
    ],
)
def test_a_bad_option_is_named(tmp_path, options, message):
    with pytest.raises(gv.GeoVisError, match=message):
        export_tensorrt("lobby", tmp_path / "a.onnx", **options)


def test_the_model_is_not_overwritten_by_its_graph(tmp_path):
    path = shutil.copy(BUNDLED / "lobby.onnx", tmp_path / "mine.onnx")
    with pytest.raises(gv.InputError, match="is an input"):
        export_tensorrt(path, path)
    read_model(path)


@pytest.mark.parametrize("fault", ["family", "node"])
def test_a_network_that_cannot_be_rewritten_is_refused(tmp_path, fault):
    model = read_model("lobby")
    card, graph = model.card, onnx.load(BUNDLED / "lobby.onnx")
    if fault == "family":
        card = replace(card, family="spgcn")
    else:
        next(node for node in graph.graph.node if node.op_type == "SequenceAt").input[0] = "gone"
    write_model(tmp_path / "odd.onnx", graph, card, model.probe_inputs, model.probe_outputs)
    with pytest.raises(gv.GeoVisError, match=r"odd\.onnx.*onnxruntime"):
        export_tensorrt(tmp_path / "odd.onnx", tmp_path / "a.onnx")
