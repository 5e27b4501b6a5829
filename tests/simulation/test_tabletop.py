from itertools import pairwise

import numpy as np
import pytest

from geovis_edge.errors import InputError
from geovis_edge.simulation.tabletop import simulate_tabletop, tabletop_demo

NOSE, RIGHT_WRIST = 0, 10


def test_the_demo_drinks_and_then_moves_a_box():
    script = [(s.label, s.target) for s in tabletop_demo().labels if s.entity == "person"]
    cup = [(label, "cup1") for label in ("reaching", "moving", "drinking", "moving", "placing")]
    box = [(label, "box1") for label in ("reaching", "moving", "placing")]
    assert script == [("idle", None), *cup, ("idle", None), *box, ("idle", None)]


def test_the_motion_is_what_the_labels_say():
    clip = tabletop_demo()
    times = np.array([frame.time for frame in clip.tracks])
    joints = np.array([frame.keypoints[0, :, :2] for frame in clip.tracks])
    cup = np.array([frame.boxes[0].reshape(2, 2).mean(axis=0) for frame in clip.tracks])
    torso = np.linalg.norm(joints[0, 5:7].mean(axis=0) - joints[0, 11:13].mean(axis=0))
    for segment in clip.labels.by_entity()["object", "cup1"]:
        during = (times >= segment.start) & (times < segment.end)
        travel = np.linalg.norm(np.ptp(cup[during], axis=0)) / torso
        to_nose, to_wrist = (
            np.linalg.norm(joints[during, joint] - cup[during], axis=1) / torso
            for joint in (NOSE, RIGHT_WRIST)
        )
        assert (travel > 0.8) == (segment.label == "movable")
        assert (to_nose.max() < 0.4) == (segment.label == "drinkable")
        if segment.label in ("movable", "drinkable"):
            assert to_wrist.max() < 0.3


@pytest.mark.parametrize(("people", "objects"), [(3, 5), (1, 7), (4, 1), (2, 0), (0, 2), (0, 0)])
def test_everyone_is_in_every_frame_and_labelled_throughout(people, objects):
    clip = simulate_tabletop(people, objects, duration=60, rate=10)
    frames = list(clip.tracks)
    assert len(frames) == 600
    for frame in frames:
        assert (len(set(frame.person_ids)), len(set(frame.object_ids))) == (people, objects)
        assert np.isfinite(frame.keypoints).all()
        assert (frame.boxes[:, 2:] > frame.boxes[:, :2]).all()
    entities = clip.labels.by_entity()
    assert len(entities) == people + objects
    for segments in entities.values():
        assert (segments[0].start, segments[-1].end) == (0, pytest.approx(60))
        assert all(a.end == b.start for a, b in pairwise(segments))


def test_the_rate_changes_the_sampling_and_not_the_motion():
    slow, fast = (list(simulate_tabletop(duration=10, rate=rate).tracks) for rate in (5, 30))
    np.testing.assert_allclose(
        [frame.keypoints for frame in slow], [frame.keypoints for frame in fast[::6]], atol=1e-2
    )


@pytest.mark.parametrize("wrong", [{"people": -1}, {"rate": 0}, {"duration": float("nan")}])
def test_impossible_scenes_are_refused(wrong):
    with pytest.raises(InputError):
        simulate_tabletop(**wrong)
