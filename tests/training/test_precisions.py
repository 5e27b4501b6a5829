"""Recording in a card which precisions keep the labels."""

import shutil
from dataclasses import replace

import pytest
import torch
from msgspec import structs

import geovis_edge as gv
from geovis_edge.runtime.model_file import BUNDLED, read_model, write_model
from geovis_edge.simulation.tabletop import simulate_tabletop
from geovis_edge.training import load_model, stamp_precisions
from geovis_edge.training.precisions import check_precisions, with_precisions

CLIP = simulate_tabletop(duration=40)


@pytest.fixture
def unchecked(tmp_path):
    model = read_model("tabletop")
    card = structs.replace(model.card, precisions=("float32",))
    write_model(tmp_path / "m.onnx", model.graph, card, model.probe_inputs, model.probe_outputs)
    return tmp_path / "m.onnx"


def fragile():
    """Scores that are the small difference of two large terms, which few bits cannot hold."""
    trained = load_model("tabletop")
    network = trained.network
    for layer in (network.context.people, network.context.objects):
        layer.weight.data[1], layer.bias.data[:2] = layer.weight.data[0] * 3, torch.tensor([9, 27])
    noise = 100 * torch.randn(len(network.person_head.weight), generator=torch.manual_seed(0))
    first = network.frame_gru.outputs
    network.person_head.weight.data[:, first : first + 2] = noise[:, None] * torch.tensor([3, -1])
    return replace(trained, card=structs.replace(trained.card, precisions=("float32",)))


def test_a_file_runs_in_float32_until_it_is_stamped(unchecked):
    assert gv.Recognizer(unchecked).precision == "float32"
    checks = stamp_precisions(unchecked, gv.Dataset([CLIP]))
    assert checks.keys() == {"w8a8", "int16", "int8", "bfloat16", "float16"}
    passed = {name for name, check in checks.items() if check.passed}
    assert set(read_model(unchecked).card.precisions) == {"float32", *passed} >= {"int16"}
    if not gv._engine.instruction_sets()[0].startswith("neon"):
        assert gv.Recognizer(unchecked).precision in passed


def test_precisions_that_change_labels_are_left_out():
    trained = fragile()
    assert check_precisions(trained, [CLIP])["float16"].agreement < 99.5
    assert with_precisions(trained, [CLIP] * 5).card.precisions == ("float32",)


def test_training_stamps_only_on_enough_frames(unchecked):
    trained = load_model(unchecked)
    assert with_precisions(trained, [CLIP]).card.precisions == ("float32",)
    assert "int16" in with_precisions(trained, [CLIP] * 5).card.precisions


def test_training_reads_a_long_recording_once_and_only_until_it_has_enough(unchecked, monkeypatch):
    monkeypatch.setattr("geovis_edge.training.precisions.ENOUGH_FRAMES", 2000)
    (chunk,), read = CLIP.tracks.chunks(), []

    def chunks():
        for turn in range(100):
            read.append(turn)
            yield replace(chunk, times=chunk.times + 40 * turn)

    long = replace(CLIP, tracks=replace(CLIP.tracks, chunks=chunks))
    assert "int16" in with_precisions(load_model(unchecked), [long, long]).card.precisions
    assert read == [0, 1, 2, 3, 4]


def test_too_few_frames_leave_the_file_as_it_was(tmp_path):
    path = shutil.copy(BUNDLED / "tabletop.onnx", tmp_path / "m.onnx")
    with pytest.raises(gv.InputError, match="needs 2,000 frame labels"):
        stamp_precisions(path, gv.Dataset([simulate_tabletop(duration=3)]))
    assert path.read_bytes() == (BUNDLED / "tabletop.onnx").read_bytes()


def test_a_bundled_name_is_refused():
    with pytest.raises(gv.ModelError, match="copy it first"):
        stamp_precisions("tabletop", gv.Dataset([CLIP]))
