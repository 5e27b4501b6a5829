from dataclasses import replace

import numpy as np
import pytest

from geovis_edge.data.chunk import Chunk
from geovis_edge.data.frame import Frame
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.errors import InputError
from geovis_edge.formats.tracks_jsonl import read_tracks_jsonl
from geovis_edge.simulation.figure import SKELETON
from geovis_edge.simulation.noise import POSELIFT, add_noise, disturb_joints, noisy_clip
from geovis_edge.simulation.noise_rates import measure_noise
from geovis_edge.simulation.tabletop import simulate_tabletop

CLEAN = replace(POSELIFT, jitter=0, lost_joints={}, dropouts=0, id_changes=0)


def assert_alike(measured, expected, tolerance):
    for rate in ("jitter", "loss_seconds", "dropouts", "dropout_seconds", "id_changes"):
        assert getattr(measured, rate) == pytest.approx(getattr(expected, rate), rel=tolerance)
    for part in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle"):
        assert measured.lost_joints[part] == pytest.approx(
            expected.lost_joints[part], rel=tolerance
        )


def test_the_defaults_are_poselifts_rates(shared_data):
    recordings = map(read_tracks_jsonl, sorted((shared_data / "poselift").glob("*.jsonl")))
    assert_alike(measure_noise(*recordings), POSELIFT, 0.06)


def test_the_noise_comes_at_the_stated_rates():
    clip = noisy_clip(simulate_tabletop(8, 0, duration=600, rate=15))
    assert_alike(measure_noise(clip.tracks), POSELIFT, 0.2)


def test_labels_follow_the_people_to_their_new_ids():
    clip = simulate_tabletop(duration=60)
    noisy = noisy_clip(clip, replace(CLEAN, dropouts=0.3, id_changes=0.2))

    def labels_by_body(clip):
        labels, found = clip.labels.by_entity(), {}
        for frame in clip.tracks:
            for id, joints in zip(frame.person_ids, frame.keypoints, strict=True):
                (row,) = (s for s in labels["person", str(id)] if s.start <= frame.time < s.end)
                found[frame.time, joints.tobytes()] = (row.label, row.target)
        return found

    assert labels_by_body(noisy).items() < labels_by_body(clip).items()
    assert len(noisy.labels.by_entity()) > 25
    for before, after in zip(clip.tracks, noisy.tracks, strict=True):
        np.testing.assert_array_equal(before.boxes, after.boxes)


def test_jitter_scales_with_the_body_on_any_skeleton_and_keeps_missing_joints_missing():
    skeleton = Skeleton.of(["neck", "mid_hip", "left_hand", "tail"])
    body = np.tile(np.float32([[50, 10], [50, 60], [80, 30], [0, 0]]), (200, 1, 1))
    near, far = (
        disturb_joints(b, np.arange(200) / 10, skeleton, POSELIFT, np.random.default_rng(0)) - b
        for b in (body * 4, body)
    )
    np.testing.assert_allclose(near, far * 4, atol=1e-3)
    assert np.nanstd(far) > 0.5
    assert np.isnan(far[:, 3]).all()


@pytest.mark.parametrize("ids", [[], [None, -1]])
def test_a_recording_with_nobody_tracked_stays_empty(ids):
    frames = [Frame(t, np.ones((len(ids), 17, 3)), ids) for t in (0.0, 0.1)]
    chunk = Chunk.from_frames(frames, SKELETON)
    noisy, tracklets = add_noise(chunk, SKELETON, POSELIFT, np.random.default_rng(0))
    assert (noisy.people.offsets.tolist(), tracklets) == ([0, 0, 0], [])


@pytest.mark.parametrize("wrong", [{"jitter": -1}, {"lost_joints": {"": 1}}, {"loss_seconds": 0}])
def test_impossible_rates_are_refused(wrong):
    with pytest.raises(InputError):
        replace(POSELIFT, **wrong)


def test_only_a_hidden_wrist_falls_short_towards_its_elbow():
    body = np.random.default_rng(0).uniform(10, 90, (1, 17, 2)).astype(np.float32)
    hidden = np.isin(SKELETON.joints, ["left_wrist", "left_ankle"])[None]
    noise = replace(CLEAN, hidden_lost=0, hidden_error=0, hidden_shortening=0.5)
    guessed = disturb_joints(body, np.zeros(1), SKELETON, noise, np.random.default_rng(0), hidden)
    body[0, 9] = (body[0, 7] + body[0, 9]) / 2
    np.testing.assert_allclose(guessed, body, atol=1e-4)
