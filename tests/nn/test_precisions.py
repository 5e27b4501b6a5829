"""The CPU's reduced precisions against PyTorch, and against their plain definitions."""

import numpy as np
import pytest
import torch
from tests.nn import scenes
from tests.nn.parity import Case, fresh_geovis
from torch.overrides import TorchFunctionMode

import geovis_edge as gv
from geovis_edge import _engine
from geovis_edge.nn.geovis import GeoVisSizes
from geovis_edge.nn.interface import Inputs
from geovis_edge.nn.scene import SceneSizes
from geovis_edge.training.precisions import round_weights

pytestmark = pytest.mark.parametrize("instruction_set", _engine.instruction_sets())

WIDE = GeoVisSizes(c1=32, c2=32, c3=32, gru=32, pair=32)
ROUNDED = {
    "int16": lambda weight: weight,
    "bfloat16": lambda weight: weight.bfloat16().float(),
    "int8": lambda w: (w / (unit := w.abs().amax(-1, keepdim=True) / 127)).round() * unit,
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


class ByteProducts(TorchFunctionMode):
    """The plain definition of w8a8."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function is torch.nn.functional.linear:
            args = *self.rounded(*args[:2]), *args[2:]
        elif function is torch.baddbmm:
            state, weight = self.rounded(args[1], args[2].transpose(1, 2))
            args = args[0], state, weight.transpose(1, 2)
        return function(*args, **(kwargs or {}))

    def rounded(self, rows, weight):
        if weight.shape[-1] < 32 or weight.shape[-2] <= 16:
            return rows, weight
        span = rows.amax(-1, keepdim=True).clamp(min=0) - rows.amin(-1, keepdim=True).clamp(max=0)
        unit = (span / 254).clamp(min=1e-17)
        return (rows / unit).round() * unit, ROUNDED["int8"](weight)


@pytest.mark.parametrize(("width", "offline"), [(32, False), (33, True), (47, False), (80, False)])
def test_byte_products(instruction_set, width, offline):
    sizes = GeoVisSizes(c1=width, c2=width, c3=width, gru=width, pair=width)
    crowds = [(3, 5), *[(1, 1)] * 9]
    case = fresh_geovis(sizes, crowds, offline, 0.2, person_appearance=width, reach=2.0)
    built = native(case, instruction_set, "w8a8")
    with ByteProducts():
        case.assert_agrees(built, atol=0.03)
        wanted = case.network(*Inputs.of(case.inputs, 0)).person_scores.detach().numpy()
    # A value on the edge of two steps may round either way, and then moves its whole scene.
    got = _engine.Engine(case.features, case.decoding, built, 1).forward(case.inputs)[0]
    assert np.quantile(abs(got - wanted), 0.25) < 1e-6


def test_rounded_weights_lose_nothing_more_in_8_bits(instruction_set):
    case = fresh_geovis(WIDE, [(3, 5)])
    round_weights(case.network)
    case.assert_agrees(native(case, instruction_set, "int8"), atol=1e-3)


@pytest.mark.parametrize("gain", [1, 1e3])
def test_the_graph_convolution_of_w8a8_keeps_16_bits(instruction_set, gain):
    # With so narrow a GRU and no zones, every other layer stays in float32.
    network = scenes.fresh(SceneSizes(gru=5))
    for block in network.blocks:
        block.graph.adjacency.data *= gain
        block.graph.project.weight.data /= gain
        block.graph.project.bias.data /= gain
    inputs = scenes.lobby_inputs(scenes.FEATURES, network.state_width)
    inputs["links"].fill(-1)
    case = Case(network, scenes.FEATURES, scenes.DECODING, inputs)
    case.assert_agrees(native(case, instruction_set, "w8a8"), atol=3e-3)


@pytest.mark.parametrize("size", [1e-9, 1, 1e7])
@pytest.mark.parametrize("width", [32, _engine.WIDEST_APPEARANCE])
def test_the_largest_sum_does_not_overflow(instruction_set, width, size):
    case = fresh_geovis(WIDE, [(2, 1)], person_appearance=width)
    case.network.appearance.people.weight.data.fill_(1 / width / size)
    case.inputs["person_appearance"].fill(size)
    case.assert_agrees(native(case, instruction_set, "int16"), atol=1e-3)


@pytest.mark.parametrize("precision", ["float32", "w8a8", *ROUNDED])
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
