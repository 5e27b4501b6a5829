"""The engine and ONNX Runtime against PyTorch, which defines GeoVis-GNN."""

import pytest
from tests.nn.parity import assert_agrees, fresh_geovis, inputs_of

import geovis_edge as gv
from geovis_edge import _engine
from geovis_edge.nn.geovis import GeoVisSizes
from geovis_edge.runtime.backends import start_engine
from geovis_edge.runtime.model_file import read_model
from geovis_edge.training import PRESETS, load_model

INSTRUCTION_SETS = _engine.instruction_sets()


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


def assert_fresh_network_agrees(sizes, instruction_set, *arguments, **changes):
    case = fresh_geovis(sizes, *arguments, **changes)
    case.assert_agrees(
        _engine.Network.native(
            "geovis", instruction_set, case.weights, case.features, case.decoding
        )
    )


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
