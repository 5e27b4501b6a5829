from dataclasses import replace

import numpy as np
import pytest

from geovis_edge.simulation.close_up import simulate_shopper, simulate_table
from geovis_edge.simulation.lobby import LOBBY_CLASSES, UNBROKEN

CLEAN = replace(UNBROKEN, jitter=0, lost_joints={}, hidden_lost=0, hidden_error=0)


def hand_gap(clip, segment, time):
    """From the nearer wrist to the segment's zone, in torso lengths."""
    frame = next(frame for frame in clip.tracks if frame.time >= time)
    joints = frame.keypoints[list(frame.person_ids).index(segment.id)][:, :2]
    (box,) = (zone.box for zone in clip.zones if zone.name == segment.target)
    low, high = np.reshape(box, (2, 2)) * clip.tracks.size
    gaps = np.linalg.norm(joints[9:11] - joints[9:11].clip(low, high), axis=1)
    return gaps.min() / np.linalg.norm(joints[5:7].mean(0) - joints[11:13].mean(0))


def test_a_shoppers_reach_ends_at_its_thing():
    gaps = [
        hand_gap(clip, segment, segment.end - 0.4)  # before the body turns away
        for clip in (simulate_shopper(seed, noise=CLEAN) for seed in range(20))
        for segment in clip.labels
        if segment.label == "reaching" and 0 < segment.start < segment.end - 1.6 < 12
    ]
    assert len(gaps) >= 10
    # The wrist stays a hand short, and a steep camera shortens the torso.
    assert max(gaps) < 0.13 / 0.3


@pytest.mark.parametrize("seed", range(3))
def test_a_tables_users_have_a_hand_over_it(seed):
    clip = simulate_table(seed, 400, 2, noise=CLEAN).clip
    assert {segment.label for segment in clip.labels} == set(LOBBY_CLASSES)
    uses = [s for s in clip.labels if s.label == "using" and s.end - s.start > 4]
    assert np.median([hand_gap(clip, use, use.start + 2) for use in uses]) < 0.25
