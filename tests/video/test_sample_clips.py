"""The default networks and the bundled models together, on real video."""

import numpy as np
import pytest
from benchmarks.shaken_video import SHOP, finds_the_reach, shaken_runs, shoppers
from tests.video.scenes import between

import geovis_edge as gv
from geovis_edge.tracking.tracker import visible_joints


@pytest.fixture(scope="module")
def shops(shared_data):
    return shaken_runs(shared_data / SHOP, 7)


def test_an_arm_on_the_far_side_of_the_body_keeps_its_wrist(shared_data):
    shop = gv.read_video(shared_data / SHOP, threads=1)
    # Read off the picture: the man stands side on, with his far hand on the crockery. He first
    # moves, and so counts, at 0.5 s.
    for frame in (frame for frame in shop if 0.6 < frame.time < 1.1):
        joints = frame.keypoints.reshape(-1, 3)
        gaps = np.linalg.norm(joints[visible_joints(joints), :2] - (250, 122), axis=1)
        assert gaps.min() < 15


def test_a_passer_by_does_not_take_the_id_of_the_shopper_whom_she_covers(shops):
    ids = [list(shoppers(shop).values()) for shop in shops]
    assert [sorted(map(list, each)) for each in ids].count([["man"], ["passer-by"], ["woman"]]) >= 6


@pytest.mark.parametrize("model", ["tabletop", "tabletop-offline"])
def test_the_shopper_at_the_top_shelf_reaches_and_the_passer_by_does_not(shops, model):
    recognizer = gv.Recognizer(model)
    assert sum(finds_the_reach(recognizer, shop) for shop in shops) >= 6
    for shop in shops:
        passing = [i for i, names in shoppers(shop).items() if names == {"passer-by"}]
        assert all(s.label == "idle" for s in recognizer.recognize(shop) if s.id in passing)


def test_a_visitor_seen_from_behind_uses_the_table_and_no_other_zone(shared_data, tmp_path):
    clip = between(tmp_path, shared_data / "video" / "one-by-one-person-detection.mp4", 6, 13)
    table, wall = (
        gv.Zone("table", (0.5, 0.18, 0.69, 0.35)),
        gv.Zone("wall", (0.25, 0.15, 0.42, 0.33)),
    )
    lobby, whole_visits = gv.Recognizer("lobby"), 0
    for tracks in shaken_runs(clip, 5, objects=False, rate=5):
        visits = gv.Events("using").in_timeline(lobby.recognize(tracks, [table, wall]))
        assert all(visit.target == "table" for visit in visits)
        whole_visits += len(visits) == 1 and visits[0].duration > 4
        assert "using" not in {segment.label for segment in lobby.recognize(tracks, [wall])}
    assert whole_visits >= 3
