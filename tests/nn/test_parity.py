"""The engine and ONNX Runtime against PyTorch, which defines GeoVis-GNN."""

import msgspec
import numpy as np
import pytest
import torch

import geovis_edge as gv
from geovis_edge import _engine
from geovis_edge.nn.geovis import GeoVisSizes
from geovis_edge.nn.interface import Inputs
from geovis_edge.runtime.backends import start_engine
from geovis_edge.runtime.camera import camera_for
from geovis_edge.runtime.card import Decoding, Features, Labels
from geovis_edge.runtime.model_file import read_model
from geovis_edge.simulation.tabletop import simulate_tabletop
from geovis_edge.training import PRESETS, load_model

INSTRUCTION_SETS = _engine.instruction_sets()


def inputs_of(features, recordings, state_width):
    cameras = [camera_for(features, t.skeleton, t.size, None) for t in recordings]
    arrays = _engine.featurize(features, cameras, recordings)["inputs"]
    return arrays | {"state": np.zeros((arrays["tracks"].shape[1], state_width), np.float32)}


@torch.no_grad()
def assert_agrees(engine, network, inputs):
    outputs = engine.forward(inputs)
    # A gate is discontinuous, so the reference takes the same side of each.
    network.gate.forced = torch.tensor(outputs[3] > 0)
    for got, wanted in zip(outputs, network.eval()(*Inputs.of(inputs, 0)), strict=True):
        np.testing.assert_allclose(got, wanted.numpy(), atol=1e-4, rtol=0)


@pytest.mark.parametrize("backend", [*INSTRUCTION_SETS, "onnxruntime"])
@pytest.mark.parametrize("name", ["tabletop", "tabletop-offline"])
def test_bundled_models_agree_on_real_clips(name, backend, shared_data, monkeypatch):
    model = read_model(name)
    card = model.card
    network = load_model(name).network
    monkeypatch.setenv("GEOVIS_ISA", backend)
    *_, engine = start_engine(model, backend if backend == "onnxruntime" else "cpu", 1, "float32")
    for pattern in ("cad120/subject3-micro*", "cad120/subject5-*meal*", "sbu/s01s02_07*"):
        paths = sorted(shared_data.glob(f"{pattern}.jsonl"))[:2]
        assert paths
        assert_agrees(
            engine,
            network,
            inputs_of(card.features, [*map(gv.read_tracks, paths)], card.state_width),
        )


def labels(count):
    return Labels(tuple(map(str, range(count))), ((0.0,) * count,) * count, (True,) * count)


def assert_fresh_network_agrees(sizes, instruction_set, scenes, offline=False, **changes):
    joints = gv.Skeleton.of("coco17").joints
    features = msgspec.structs.replace(Features(joints, 10, 2, 4, 1e4), **changes)
    decoding = Decoding(labels(5), labels(3), window=3, lag=2, offline=offline)
    torch.manual_seed(0)
    network = sizes.build(features, decoding)
    weights = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    native = _engine.Network.native("geovis", instruction_set, weights, features, decoding)

    recordings = []
    for people, objects in scenes:
        frames = simulate_tabletop(max(people, 1), max(objects, 1), duration=0.4).tracks
        kept = [
            gv.Frame(
                f.time,
                f.keypoints[:people],
                f.person_ids[:people],
                f.boxes[:objects],
                f.object_ids[:objects],
            )
            for f in frames
        ]
        recordings.append(gv.Tracks.from_frames(kept, "coco17", frames.size))
    plain = msgspec.structs.replace(features, person_appearance=0, object_appearance=0)
    inputs, rng = inputs_of(plain, recordings, network.state_width), np.random.default_rng(0)
    widths = {
        "person_appearance": features.person_appearance,
        "object_appearance": features.object_inputs,
        "state": network.state_width,
    }
    for name, width in widths.items():
        inputs[name] = rng.uniform(-1, 1, (len(inputs[name]), width)).astype(np.float32)
    assert_agrees(_engine.Engine(features, decoding, native, 1), network, inputs)


@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
class TestFreshNetworks:
    @pytest.mark.parametrize("offline", [False, True])
    @pytest.mark.parametrize("width", [1, 31, 32, 33])
    def test_any_width(self, instruction_set, width, offline):
        sizes = GeoVisSizes(c1=width, c2=width, c3=width, gru=width, pair=width)
        assert_fresh_network_agrees(
            sizes, instruction_set, [(3, 5), (1, 1)], offline, person_appearance=width
        )

    @pytest.mark.parametrize("absolute", [False, True])
    @pytest.mark.parametrize("scene", [(1, 0), (0, 1), (2, 0), (1, 31), (2, 32), (33, 33)])
    def test_any_number_of_entities(self, instruction_set, scene, absolute):
        changes = {"absolute": absolute, "near_objects": 32, "near_people": 9}
        assert_fresh_network_agrees(GeoVisSizes(), instruction_set, [scene], **changes)

    def test_the_papers_sizes_with_appearance(self, instruction_set):
        changes = {
            "person_appearance": 2048,
            "object_appearance": 2048,
            "names": ("cup",),
            "absolute": True,
        }
        assert_fresh_network_agrees(
            PRESETS["geovis-paper"].network, instruction_set, [(3, 5)], True, **changes
        )
