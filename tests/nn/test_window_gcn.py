import msgspec
import numpy as np
import pytest
import torch
from tests.nn.test_scene import DECODING, FEATURES, lobby_inputs

import geovis_edge as gv
from geovis_edge.nn.interface import Inputs
from geovis_edge.simulation.lobby import simulate_crowd
from geovis_edge.training import PRESETS

OFFLINE = msgspec.structs.replace(DECODING, window=1, offline=True)


@pytest.mark.parametrize("zones", [True, False])
@pytest.mark.parametrize("preset", ["efficient-gcn", "spgcn"])
@torch.no_grad()
def test_each_row_gets_the_scores_of_its_window_alone(preset, zones):
    sizes = msgspec.structs.replace(PRESETS[preset].network, zones=zones)
    network, inputs = sizes.build(FEATURES, OFFLINE).eval(), lobby_inputs(FEATURES, 0, machines=2)
    together = network(*Inputs.of(inputs, 0)).person_scores
    track = max((column[column >= 0] for column in inputs["tracks"].T), key=len)
    assert len(track) > 20
    assert len(track) % 20
    for rows in np.split(track, range(20, len(track), 20)):
        steps = np.arange(len(rows), dtype=np.int32)
        alone = inputs | {"tracks": steps[:, None], "places": steps, "state": inputs["state"][:1]}
        alone |= {
            name: inputs[name][rows] for name in ("person_keypoints", "person_pairs", "links")
        }
        first = network(*Inputs.of(alone, 0)).person_scores[0]
        torch.testing.assert_close(together[rows], first.expand(len(rows), -1))


def test_a_baseline_cannot_be_live():
    with pytest.raises(gv.InputError, match="offline=true"):
        PRESETS["spgcn"].network.build(FEATURES, DECODING)


def test_a_trained_baseline_runs_from_its_file(tmp_path):
    clips = [simulate_crowd(2, 6, seed=seed, machines=1).clip for seed in (1, 2)]
    path = tmp_path / "spgcn.onnx"
    trained = gv.train(gv.Dataset(clips), path, "spgcn", settings={"epochs": 1, "batch": 1})
    loaded = gv.Recognizer(path)
    assert loaded.backend == "onnxruntime"
    whole = clips[0].tracks
    first = next(frame for frame in whole if len(frame.person_ids))
    glimpse = gv.Frame(0, first.keypoints[:1], first.person_ids[:1])
    for tracks in (whole, gv.Tracks.from_frames([glimpse], whole.skeleton, whole.size)):
        got, wanted = (
            r.classify_windows(tracks, clips[0].zones) for r in (loaded, trained.recognizer())
        )
        assert got
        assert [s.label for s in got] == [s.label for s in wanted]
        assert [s.confidence for s in got] == pytest.approx([s.confidence for s in wanted], 1e-3)
