"""The default networks and the bundled models together, on real video."""

import numpy as np
import pytest
from tests.video.scenes import between

import geovis_edge as gv
from geovis_edge.tracking.tracker import visible_joints


@pytest.fixture(scope="module")
def shop(shared_data):
    return gv.read_video(shared_data / "video" / "store-aisle-detection.gif", threads=1)


def test_an_arm_on_the_far_side_of_the_body_keeps_its_wrist(shop):
    # Read off the picture: the man stands side on, with his far hand on the crockery.
    for frame in (frame for frame in shop if 0.1 < frame.time < 1.1):
        joints = frame.keypoints.reshape(-1, 3)
        gaps = np.linalg.norm(joints[visible_joints(joints), :2] - (250, 122), axis=1)
        assert gaps.min() < 15


@pytest.mark.parametrize("model", ["tabletop", "tabletop-offline"])
def test_the_shopper_at_the_top_shelf_reaches_and_the_passer_by_does_not(shop, model):
    people = [s for s in gv.Recognizer(model).recognize(shop) if s.entity == "person"]
    assert {s.id for s in people} == {1, 2, 3}
    assert any(s.id == 2 and s.label == "reaching" and s.start < 2 < s.end for s in people)
    assert {s.label for s in people if s.id == 3} == {"idle"}


def test_a_visitor_seen_from_behind_uses_the_table_and_no_other_zone(shared_data, tmp_path):
    clip = between(tmp_path, shared_data / "video" / "one-by-one-person-detection.mp4", 6, 13)
    tracks = gv.read_video(clip, objects=False, rate=5, threads=1)
    table, wall = (
        gv.Zone("table", (0.5, 0.18, 0.69, 0.35)),
        gv.Zone("wall", (0.25, 0.15, 0.42, 0.33)),
    )
    lobby = gv.Recognizer("lobby")
    (visit,) = gv.Events("using").in_timeline(lobby.recognize(tracks, [table, wall]))
    assert visit.target == "table"
    assert visit.duration > 4
    assert "using" not in {segment.label for segment in lobby.recognize(tracks, [wall])}
