"""A scene network with fresh weights, and inputs for it."""

import numpy as np
import torch

from geovis_edge import _engine
from geovis_edge.runtime.camera import camera_for
from geovis_edge.runtime.card import Decoding, Features, Labels
from geovis_edge.simulation.lobby import simulate_crowd
from geovis_edge.simulation.noise import POSELIFT
from geovis_edge.training import PRESETS

FEATURES = Features(PRESETS["scene"].joints, 5, 0, 4, 4.0, zones_only=True)
DECODING = Decoding(Labels(tuple("abc"), ((0.0,) * 3,) * 3, (True,) * 3), Labels(), 4, 3)


def lobby_inputs(features, state_width, machines=6, seconds=6):
    clip = simulate_crowd(5, seconds, machines=machines, noise=POSELIFT).clip
    camera = camera_for(features, clip.tracks.skeleton, clip.tracks.size, clip.zones)
    arrays = _engine.featurize(features, [camera], [clip.tracks])["inputs"]
    state = np.random.default_rng(0).uniform(-1, 1, (arrays["tracks"].shape[1], state_width))
    return arrays | {"state": state.astype(np.float32)}


def fresh(sizes, features=FEATURES, decoding=DECODING):
    torch.manual_seed(0)
    network = sizes.build(features, decoding).eval().requires_grad_(False)
    for block in network.blocks:
        block.graph.node_bias.normal_()
    return network
