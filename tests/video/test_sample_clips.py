"""The default networks and the bundled models together, on real video."""

from itertools import islice

import numpy as np
import pytest
from benchmarks.identity_scores import read_truth, score
from benchmarks.shaken_video import SHOP, finds_the_reach, shaken_runs, shoppers
from tests.video.scenes import between, write_video

import geovis_edge as gv
from geovis_edge.tracking.tracker import visible_joints
from geovis_edge.video.recording import Recording
from geovis_edge.video.source import Source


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


@pytest.mark.parametrize("clip", ["s1-fall-15", "s2-fall-13"])
def test_someone_who_falls_is_held_to_the_end(shared_data, clip):
    tracks = gv.read_video(shared_data / "falls" / f"{clip}.mp4", objects=False, threads=1)
    *_, last = tracks
    assert (tracks.status.people, last.person_ids) == (1, [1])
    width, height = np.ptp(last.keypoints[0, visible_joints(last.keypoints[0]), :2], axis=0)
    assert width > 1.5 * height


def test_someone_who_vanishes_leaves_no_skeleton_behind(shared_data, tmp_path):
    source = Source.of(shared_data / "video" / "one-by-one-person-detection.mp4")
    shown = [f.to_ndarray(format="rgb24") for _, f in islice(Recording(source, 1), 85)]
    clip = write_video(tmp_path / "a.mp4", shown[70:] + shown[:40])
    frames = list(gv.read_video(clip, objects=False, threads=1))
    assert frames[14].person_ids == [1]
    assert not any(frame.person_ids for frame in frames[17:])


def test_people_who_cross_keep_their_ids(shared_data):
    video = shared_data / "crowds" / "TUD-Stadtmitte.mp4"
    frames = gv.read_video(video, objects=False, threads=1)
    assert score(frames, read_truth(video), fps=25).idf1 > 70


def test_someone_too_far_for_the_whole_picture_is_found(shared_data, tmp_path):
    """A walker of 70 pixels in a picture of 2560, where the detector's input has 11 of them."""
    walk = Recording(Source.of(shared_data / "falls" / "s1-adl-10.mp4"), 1, rate=5)
    pictures = np.full((10, 1440, 2560, 3), 150, np.uint8)
    for picture, (_, frame) in zip(pictures, walk, strict=False):
        picture[600:690, 900:1060] = frame.to_ndarray(width=160, height=90, format="rgb24")
    clip = write_video(tmp_path / "a.mp4", pictures, np.arange(10) / 5)
    *_, last = gv.read_video(clip, objects=False, threads=1)
    assert last.person_ids == [1]


def test_a_visitor_seen_from_behind_uses_the_table_and_no_other_zone(shared_data, tmp_path):
    clip = between(tmp_path, shared_data / "video" / "one-by-one-person-detection.mp4", 6, 13)
    table, wall = (
        gv.Zone("table", (0.5, 0.18, 0.69, 0.35)),
        gv.Zone("wall", (0.25, 0.15, 0.42, 0.33)),
    )
    lobby, whole_visits = gv.Recognizer("lobby"), 0
    for tracks in shaken_runs(clip, 7, objects=False, rate=5):
        visits = gv.Events("using").in_timeline(lobby.recognize(tracks, [table, wall]))
        assert all(visit.target == "table" for visit in visits)
        whole_visits += len(visits) == 1 and visits[0].duration > 4
        assert "using" not in {segment.label for segment in lobby.recognize(tracks, [wall])}
    assert whole_visits >= 6
