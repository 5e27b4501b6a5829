"""The scene network: its promises, and the engine and ONNX Runtime against PyTorch."""

import msgspec
import numpy as np
import pytest
import torch
from tests.nn.parity import assert_agrees
from tests.nn.scenes import DECODING, FEATURES, fresh, lobby_inputs

import geovis_edge as gv
from geovis_edge import _engine
from geovis_edge.nn.interface import Inputs
from geovis_edge.nn.scene import SceneSizes
from geovis_edge.runtime.backends import start_engine
from geovis_edge.runtime.model_file import read_model
from geovis_edge.training import Settings

INSTRUCTION_SETS = _engine.instruction_sets()


def native(network, instruction_set, features=FEATURES, decoding=DECODING):
    weights = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    built = _engine.Network.native("scene", instruction_set, weights, features, decoding)
    return _engine.Engine(features, decoding, built, 1)


@pytest.mark.parametrize("backend", [*INSTRUCTION_SETS, "onnxruntime"])
def test_the_bundled_model_agrees_with_pytorch(backend, monkeypatch):
    model = read_model("lobby")
    card = model.card
    network = msgspec.convert(card.settings, Settings).network.build(card.features, card.decoding)
    network.load_state_dict({key: torch.tensor(model.weights[key]) for key in network.state_dict()})
    monkeypatch.setenv("GEOVIS_ISA", backend)
    *_, engine = start_engine(model, backend if backend == "onnxruntime" else "cpu", 1, "float32")
    for machines in (1, 6):
        inputs = lobby_inputs(card.features, card.state_width, machines)
        assert_agrees(engine, network.eval(), inputs)


@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
@pytest.mark.parametrize(
    ("width", "blocks", "joints", "slots", "offline"),
    [(31, 1, 14, 4, False), (32, 3, 9, 1, False), (33, 2, 8, 5, True), (1, 2, 14, 4, False)],
)
def test_any_sizes_agree_with_pytorch(instruction_set, width, blocks, joints, slots, offline):
    features = msgspec.structs.replace(
        FEATURES, joints=FEATURES.joints[:joints], near_objects=slots
    )
    decoding = msgspec.structs.replace(DECODING, offline=offline)
    network = fresh(SceneSizes(channels=width, gru=width, blocks=blocks), features, decoding)
    engine = native(network, instruction_set, features, decoding)
    assert_agrees(engine, network, lobby_inputs(features, network.state_width))


def test_the_order_of_zones_only_reorders_their_scores():
    network, order = fresh(SceneSizes()), [2, 0, 3, 1]
    inputs = lobby_inputs(FEATURES, network.state_width)
    moved = inputs | {name: inputs[name][:, order] for name in ("person_pairs", "links")}
    before, after = (network(*Inputs.of(arrays, 0)) for arrays in (inputs, moved))
    torch.testing.assert_close(after.person_scores, before.person_scores)
    torch.testing.assert_close(
        after.target_scores.view(-1, 4, 4), before.target_scores.view(-1, 4, 4)[:, order]
    )


@pytest.mark.parametrize("zones", [True, False])
def test_zones_matter_only_to_a_network_with_their_nodes(zones):
    network = fresh(SceneSizes(zones=zones))
    inputs = lobby_inputs(FEATURES, network.state_width)
    without = inputs | {"links": np.full_like(inputs["links"], -1)}
    seen, unseen = (network(*Inputs.of(arrays, 0)) for arrays in (inputs, without))
    assert torch.equal(seen.person_scores, unseen.person_scores) != zones
    assert bool((seen.target_scores > 0).any()) == zones


def test_other_neighbours_are_refused_by_both():
    crowded = msgspec.structs.replace(FEATURES, near_people=2)
    with pytest.raises(gv.InputError, match="near_people=0"):
        fresh(SceneSizes(), crowded)
    with pytest.raises(gv.ModelError, match="only zones"):
        native(fresh(SceneSizes()), INSTRUCTION_SETS[0], crowded)
