"""The CPU's reduced precisions against PyTorch, and against their plain definitions."""

import numpy as np
import pytest
import torch
from tests.nn import scenes
from tests.nn.parity import Case, fresh_geovis

import geovis_edge as gv
from geovis_edge import _engine
from geovis_edge.nn.geovis import GeoVisSizes
from geovis_edge.nn.scene import SceneSizes

pytestmark = pytest.mark.parametrize("instruction_set", _engine.instruction_sets())

WIDE = GeoVisSizes(c1=32, c2=32, c3=32, gru=32, pair=32)
ROUNDED = {
    "int16": lambda weight: weight,
    "bfloat16": lambda weight: weight.bfloat16().float(),
    "int8": lambda w: (w / (unit := w.abs().amax(1, keepdim=True) / 127)).round() * unit,
}


def native(case, instruction_set, precision):
    return _engine.Network.native(
        case.network.family, instruction_set, case.weights, case.features, case.decoding, precision
    )


def assert_equals_rounded_weights(case, instruction_set, precision):
    built = native(case, instruction_set, precision)
    for layer in case.network.modules():
        if (
            isinstance(layer, torch.nn.Linear)
            and layer.in_features >= 32
            and layer.out_features > 16
        ):
            layer.weight.data = ROUNDED[precision](layer.weight.data)
    case.assert_agrees(built, atol=1e-4 if precision == "bfloat16" else 1e-3)


@pytest.mark.parametrize("precision", ROUNDED)
@pytest.mark.parametrize(("width", "offline"), [(32, False), (33, True), (47, False), (57, False)])
def test_any_width(instruction_set, precision, width, offline):
    sizes = GeoVisSizes(c1=width, c2=width, c3=width, gru=width, pair=width)
    case = fresh_geovis(sizes, [(3, 5), (1, 1)], offline, person_appearance=width, reach=2.0)
    assert_equals_rounded_weights(case, instruction_set, precision)


@pytest.mark.parametrize("precision", ROUNDED)
def test_rows_and_inputs_past_one_block(instruction_set, precision):
    case = fresh_geovis(WIDE, [(9, 7)], seconds=1, person_appearance=3001)
    assert_equals_rounded_weights(case, instruction_set, precision)


@pytest.mark.parametrize("precision", ROUNDED)
def test_the_scene_network(instruction_set, precision):
    network = scenes.fresh(SceneSizes())
    inputs = scenes.lobby_inputs(scenes.FEATURES, network.state_width, machines=2)
    case = Case(network, scenes.FEATURES, scenes.DECODING, inputs)
    assert_equals_rounded_weights(case, instruction_set, precision)


@pytest.mark.parametrize("size", [1e-9, 1, 1e7])
@pytest.mark.parametrize("width", [32, _engine.WIDEST_APPEARANCE])
def test_the_largest_sum_does_not_overflow(instruction_set, width, size):
    case = fresh_geovis(WIDE, [(2, 1)], person_appearance=width)
    case.network.appearance.people.weight.data.fill_(1 / width / size)
    case.inputs["person_appearance"].fill(size)
    case.assert_agrees(native(case, instruction_set, "int16"), atol=1e-3)


@pytest.mark.parametrize("precision", ["float32", *ROUNDED])
def test_a_row_does_not_depend_on_its_batch(instruction_set, precision):
    def first_scores(crowds):
        case = fresh_geovis(GeoVisSizes(), crowds, seconds=0.1)
        case.inputs["state"].fill(0.5)
        built = native(case, instruction_set, precision)
        return _engine.Engine(case.features, case.decoding, built, 1).forward(case.inputs)[0][0]

    alone = first_scores([(1, 2)])
    for others in range(1, 12):
        np.testing.assert_array_equal(first_scores([(1, 2), (others, others)]), alone)


def test_an_unknown_precision_is_refused(instruction_set):
    with pytest.raises(gv.BackendError, match='no precision "int4"'):
        native(fresh_geovis(WIDE, [(1, 1)]), instruction_set, "int4")
