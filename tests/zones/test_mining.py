import re
from dataclasses import replace

import numpy as np
import pytest
from benchmarks.zone_mining import matches

from geovis_edge.data.frame import Frame
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.data.tracks import Tracks
from geovis_edge.data.zone import Zone
from geovis_edge.errors import InputError
from geovis_edge.formats.tracks_jsonl import read_tracks_jsonl
from geovis_edge.simulation.lobby import simulate_lobby
from geovis_edge.zones import mine_zones

JOINTS = ["neck", "mid_hip", "right_shoulder", "right_elbow", "right_hand"]
# Seen from the side, in torso lengths from the neck: the elbow and the hand.
HANGING, REACHING, PHONE = [(0, 0.56), (0, 1.1)], [(0.5, 0.2), (1, 0.2)], [(0, 0.56), (0.5, 0.35)]


def visitors(arm, *, torso=100, neck=(400, 300), speed=0.0, rate=10, count=6, id=None):
    """Each holds an arm one way for 6 s, with 10 s between them."""
    body = np.array([(0, 0), (0, 1), (0, 0), *arm])
    return [
        Frame(16 * n + t, [neck + torso * (body + np.array([speed * (t - 3), 0]))], [id or n])
        for n in range(count)
        for t in np.arange(0, 6, 1 / rate)
    ]


def recording(frames, size=(1000, 1000)):
    return Tracks.from_frames(frames, JOINTS, size)


@pytest.mark.parametrize(("torso", "rate"), [(100, 10), (25, 30), (300, 1)])
def test_a_reach_makes_a_zone_at_the_hand_that_scales_with_the_body(torso, rate):
    (found,) = mine_zones(recording(visitors(REACHING, torso=torso, rate=rate))).found
    low, high = (np.reshape(found.zone.box, (2, 2)) * 1000 - (400, 300)) / torso
    assert (low < REACHING[1]).all()
    assert (high > REACHING[1]).all()
    assert high - low == pytest.approx(0.5, abs=0.05)
    assert (found.touches, found.seconds) == (6, pytest.approx(36, rel=0.2))


@pytest.mark.parametrize(
    "frames",
    [
        visitors(HANGING),
        visitors(PHONE),
        visitors(REACHING, speed=1.2),
        visitors(REACHING, count=2),
        visitors(REACHING, id=-1),
        visitors(REACHING, torso=0),
        [Frame(0.0)],
        [],
    ],
    ids=["idle", "phone", "passing", "seldom", "untracked", "no size", "nobody", "no frames"],
)
def test_other_hands_make_no_zone(frames):
    assert mine_zones(recording(frames)).zones == []


def test_recordings_add_up_though_each_starts_at_zero():
    left, right = (recording(visitors(REACHING, neck=(x, 300), count=1)) for x in (100, 600))
    zones = mine_zones(right, right, right, left, left, left).zones
    assert [(zone.name, zone.box[0] < 0.5) for zone in zones] == [("zone1", True), ("zone2", False)]


def test_wrong_input_is_refused():
    tracks = recording(visitors(REACHING))
    with pytest.raises(InputError, match=r"1000x1000.*640x480"):
        mine_zones(tracks, replace(tracks, size=(640, 480)))
    with pytest.raises(InputError, match="wrist or hand"):
        mine_zones(replace(tracks, skeleton=Skeleton.of(["neck", "a", "b", "c", "d"])))
    with pytest.raises(InputError, match="min_heat"):
        mine_zones(tracks, min_heat=8)


def test_the_machines_of_a_lobby_are_found():
    clip = simulate_lobby(seed=7, duration=1800, rate=5, machines=3).clip
    zones = mine_zones(clip.tracks).zones
    assert len(matches(clip.zones, zones)) == 3
    assert len(zones) <= 4


def test_the_score_gives_a_zone_to_one_machine_only():
    a, b, elsewhere = (Zone("z", (x, 0, x + 0.2, 0.2)) for x in (0, 0.05, 0.6))
    assert matches([a, b], [a, elsewhere]) == [pytest.approx(1)]
    assert matches([a], []) == []


def test_three_shelves_and_a_table_are_found_in_real_tracks(shared_data):
    zones = mine_zones(*map(read_tracks_jsonl, (shared_data / "uw_iom").glob("*.jsonl"))).zones
    *shelves, table = (np.reshape(zone.box, (2, 2)).mean(axis=0) for zone in zones)
    x, y = np.transpose(shelves)
    assert len(shelves) == 3
    assert np.ptp(x) < 0.03 < 0.1 < np.diff(np.sort(y)).min()
    assert table[0] > x.max() + 0.1


@pytest.mark.parametrize(
    ("frames", "reason"),
    [
        (visitors(REACHING, count=2), r"from 2 touches.*lower --min-seconds"),
        (visitors(REACHING, id=-1), "no tracked person"),
        (visitors(PHONE), r"for only 0 s.*no threshold.*box \[0.4\d, 0.3\d, 0.4\d, 0.3\d\]"),
    ],
    ids=["seldom", "untracked", "before the trunk"],
)
def test_finding_nothing_comes_with_its_reason(frames, reason):
    assert re.search(reason, mine_zones(recording(frames)).why_none)
