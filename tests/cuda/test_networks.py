"""Whole steps of both networks on the CUDA kernels, against PyTorch."""

import pytest
from msgspec.structs import replace
from tests.nn.parity import Case, assert_agrees, fresh_geovis, inputs_of
from tests.nn.scenes import DECODING, FEATURES, fresh, lobby_inputs

from geovis_edge import _engine
from geovis_edge.nn.geovis import GeoVisSizes
from geovis_edge.nn.scene import SceneSizes
from geovis_edge.runtime.backends import start_engine
from geovis_edge.runtime.model_file import read_model
from geovis_edge.simulation.tabletop import simulate_tabletop
from geovis_edge.training import PRESETS, load_model

SMALL = GeoVisSizes(c1=4, c2=8, c3=8, gru=8, pair=8)
TOLERANCES = {"float32": {}, "float16": {"atol": 0.03, "rtol": 0.01}}


def assert_agrees_on(module, case, precision="float32"):
    half = precision == "float16"
    built = module.network(case.network.family, half, case.weights, case.features, case.decoding)
    case.assert_agrees(built, **TOLERANCES[precision])


@pytest.mark.parametrize("precision", TOLERANCES)
@pytest.mark.parametrize(("width", "offline"), [(1, False), (31, True), (32, False), (33, False)])
def test_geovis_at_any_width(module, width, offline, precision):
    sizes = GeoVisSizes(c1=width, c2=width, c3=width, gru=width, pair=width)
    case = fresh_geovis(sizes, [(3, 5), (1, 1)], offline, person_appearance=width)
    assert_agrees_on(module, case, precision)


def test_turings_products_without_tf32(checked_shim, monkeypatch):
    case = fresh_geovis(SMALL, [(3, 5)], seconds=0.2, person_appearance=70)
    built = checked_shim.network("geovis", False, case.weights, case.features, case.decoding)
    engine = _engine.Engine(case.features, case.decoding, built, 1)
    with_tf32 = engine.forward(case.inputs)[0]
    monkeypatch.setenv("GEOVIS_SHIM_TURING", "1")
    assert (engine.forward(case.inputs)[0] != with_tf32).any()
    case.assert_agrees(built)


@pytest.mark.parametrize("scene", [(1, 0), (0, 1), (2, 0), (1, 31), (2, 32), (33, 33)])
def test_geovis_with_any_number_of_entities(module, scene):
    most = _engine.MOST_NEIGHBOURS
    changes = {"absolute": True, "near_objects": most, "near_people": most}
    assert_agrees_on(module, fresh_geovis(SMALL, [scene], seconds=0.1, **changes))


def test_geovis_with_the_most_entities_of_a_frame(module):
    most = _engine.MOST_IN_FRAME
    assert_agrees_on(module, fresh_geovis(SMALL, [(most, most)], seconds=0.1), "float16")


def test_geovis_with_every_slot_empty(module):
    case = fresh_geovis(SMALL, [(3, 5)], absolute=True)
    case.inputs["links"][:] = -1
    assert_agrees_on(module, case)


@pytest.mark.parametrize("precision", TOLERANCES)
def test_long_sums_are_split_among_warps(module, precision):
    changes = {"person_appearance": 1100, "object_appearance": 131}
    assert_agrees_on(module, fresh_geovis(SMALL, [(9, 9)], **changes), precision)


@pytest.mark.parametrize("precision", TOLERANCES)
@pytest.mark.parametrize("each_kind", [33, 60])
def test_more_rows_of_wide_layers_take_each_larger_tile(module, each_kind, precision):
    sizes = replace(SMALL, c3=72, gru=72)
    assert_agrees_on(module, fresh_geovis(sizes, [(each_kind, each_kind)], seconds=0.1), precision)


@pytest.mark.gpu
@pytest.mark.parametrize("precision", TOLERANCES)
@pytest.mark.parametrize(("streams", "offline"), [(1, False), (8, True), (64, False)])
def test_the_papers_sizes_with_appearance(gpu, streams, offline, precision):
    changes = {"person_appearance": 2048, "object_appearance": 2048, "absolute": True}
    case = fresh_geovis(PRESETS["geovis-paper"].network, [(3, 5)] * streams, offline, **changes)
    assert_agrees_on(gpu, case, precision)


@pytest.mark.parametrize("precision", TOLERANCES)
@pytest.mark.parametrize(
    ("width", "blocks", "slots", "offline"),
    [(1, 2, 1, False), (31, 1, 32, True), (33, 3, 4, False)],
)
def test_the_scene_network_at_any_size(module, width, blocks, slots, offline, precision):
    features, decoding = replace(FEATURES, near_objects=slots), replace(DECODING, offline=offline)
    network = fresh(SceneSizes(width, width, blocks), features, decoding)
    inputs = lobby_inputs(features, network.state_width, seconds=0.6)
    assert_agrees_on(module, Case(network, features, decoding, inputs), precision)


@pytest.mark.parametrize("name", ["tabletop", "tabletop-offline", "lobby"])
def test_bundled_models(module, name):
    model, network = read_model(name), load_model(name).network
    features, width = model.card.features, model.card.state_width
    seconds = 0.6 if module.device()[0] == "CPU shim" else 20
    if features.zones_only:
        inputs = lobby_inputs(features, width, seconds=seconds)
    else:
        inputs = inputs_of(features, [simulate_tabletop(duration=seconds).tracks], width)
    assert_agrees(start_engine(model, "cuda", 1, "float32").engine, network, inputs)
