"""Networks with fresh weights and inputs for them, to hold any back end against PyTorch."""

from typing import NamedTuple

import msgspec
import numpy as np
import torch

import geovis_edge as gv
from geovis_edge import _engine
from geovis_edge.nn.interface import Inputs, Network
from geovis_edge.runtime.camera import camera_for
from geovis_edge.runtime.card import Decoding, Features, Labels
from geovis_edge.simulation.tabletop import simulate_tabletop


class Case(NamedTuple):
    network: Network
    features: Features
    decoding: Decoding
    inputs: dict

    @property
    def weights(self):
        return {name: tensor.numpy() for name, tensor in self.network.state_dict().items()}

    def assert_agrees(self, built, **tolerance):
        engine = _engine.Engine(self.features, self.decoding, built, 1)
        assert_agrees(engine, self.network, self.inputs, **tolerance)


def inputs_of(features, recordings, state_width):
    cameras = [camera_for(features, t.skeleton, t.size, None) for t in recordings]
    arrays = _engine.featurize(features, cameras, recordings)["inputs"]
    return arrays | {"state": np.zeros((arrays["tracks"].shape[1], state_width), np.float32)}


@torch.no_grad()
def assert_agrees(engine, network, inputs, atol=1e-4, rtol=0):
    outputs = engine.forward(inputs)
    if hasattr(network, "gate"):
        # A gate is discontinuous, so the reference takes the same side of each.
        network.gate.forced = torch.tensor(outputs[3] > 0)
    for got, wanted in zip(outputs, network.eval()(*Inputs.of(inputs, 0)), strict=True):
        np.testing.assert_allclose(got, wanted.numpy(), atol=atol, rtol=rtol)


def labels(count):
    return Labels(tuple(map(str, range(count))), ((0.0,) * count,) * count, (True,) * count)


def fresh_geovis(sizes, scenes, offline=False, seconds=0.4, **changes):
    joints = gv.Skeleton.of("coco17").joints
    features = msgspec.structs.replace(Features(joints, 10, 2, 4, 1e4), **changes)
    decoding = Decoding(labels(5), labels(3), window=3, lag=2, offline=offline)
    torch.manual_seed(0)
    network = sizes.build(features, decoding)

    recordings = []
    for people, objects in scenes:
        frames = simulate_tabletop(max(people, 1), max(objects, 1), duration=seconds).tracks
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
    return Case(network, features, decoding, inputs)
