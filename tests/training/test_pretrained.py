import numpy as np
import pytest
import torch
from msgspec import structs

from geovis_edge import _engine
from geovis_edge.nn.body_encoder import BodyEncoder
from geovis_edge.nn.interface import Inputs
from geovis_edge.runtime.camera import camera_for
from geovis_edge.runtime.card import Decoding, Labels
from geovis_edge.simulation.lobby import simulate_lobby
from geovis_edge.training.pretrained import FEATURES, JOINTS, WEIGHTS, start_pretrained
from geovis_edge.training.settings import Settings, changed
from geovis_edge.training.trained import card_for


def started(joints, **changes):
    settings, features = changed(Settings(), changes), structs.replace(FEATURES, joints=joints)
    features = structs.replace(features, near_people=1, reach=1e-3)
    decoding = Decoding(
        Labels(("a",), ((0.0,),), (False,)), Labels(), 1, 1, offline=settings.offline
    )
    network = settings.network.build(features, decoding).eval()
    card = card_for(network, features, decoding, settings, "")
    return network, start_pretrained(network, settings, card, 60)


@torch.no_grad()
def frame_states(network, features):
    tracks = simulate_lobby(1, duration=20).clip.tracks
    camera = camera_for(features, tracks.skeleton, tracks.size, None)
    inputs = Inputs.of(
        _engine.featurize(features, [camera], [tracks])["inputs"], network.state_width
    )
    states = []
    network.frame_gru.register_forward_hook(lambda _, __, outputs: states.append(outputs[0]))
    network(inputs) if isinstance(network, BodyEncoder) else network(*inputs)
    return states[0][:, :64].numpy().ravel()


@pytest.mark.parametrize(
    ("joints", "offline"),
    [
        (JOINTS[::-1], True),
        (("nose", "neck", *(joint.replace("wrist", "hand") for joint in JOINTS[1:])), False),
    ],
)
def test_a_network_on_other_joints_starts_with_what_was_learned(joints, offline):
    torch.manual_seed(0)
    encoder, (network, card) = BodyEncoder(FEATURES), started(joints, offline=offline)
    encoder.load_state_dict({name: torch.tensor(w) for name, w in np.load(WEIGHTS).items()})
    assert (
        np.corrcoef(frame_states(encoder, FEATURES), frame_states(network, card.features))[0, 1]
        > 0.9
    )
    assert "commercial" in card.terms
    assert "CMU" in card.credits[0]


@pytest.mark.parametrize(("joints", "changes"), [(tuple("abc"), {}), (JOINTS, {"gru": 8})])
def test_a_network_that_the_weights_do_not_fit_starts_fresh_and_says_so(joints, changes, caplog):
    caplog.set_level("INFO")
    assert not started(joints, **changes)[1].credits
    assert "not starting from the pretrained weights" in caplog.text
