"""Files that other people's tools wrote, against the counts in their index."""

import csv
import json
from collections import Counter

import pytest

from geovis_edge.errors import InputError
from geovis_edge.formats.timeline import read_timeline
from geovis_edge.formats.tracks import read_tracks
from geovis_edge.formats.zones import read_zones

VIDEO = {"fps": 25, "size": (1920, 1080)}


@pytest.fixture
def indexed(shared_data):
    folder = shared_data / "formats"
    lines = (folder / "index.tsv").read_text().splitlines()
    rows = list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))

    def files(tool):
        chosen = [r for r in rows if r["path"].startswith(tool) and not r["path"].endswith(".ini")]
        assert chosen
        return [(folder / row["path"], json.loads(row["facts"])) for row in chosen]

    return files


@pytest.mark.parametrize("tool", ["alphapose", "openpose", "mmpose/mdc", "mediapipe"])
def test_people(indexed, tool):
    for path, facts in indexed(tool):
        ids = [frame.person_ids for frame in read_tracks(path, **VIDEO)]
        skeletons = facts[
            "frames" if tool == "mediapipe" else "rows" if "rows" in facts else "skeletons"
        ]
        assert (len(ids), sum(map(len, ids))) == (facts["frames"], skeletons)
        assert max(map(len, ids)) == facts.get("max_people", 1)
        assert all(None not in each and len(set(each)) == len(each) for each in ids)


def test_3d_poses_are_refused_with_the_cause(indexed):
    ((path, _),) = indexed("mmpose/546")
    with pytest.raises(InputError, match="3D keypoints, with no image coordinates"):
        read_tracks(path, **VIDEO)


def test_mot(indexed):
    for path, facts in indexed("mot"):
        tracks = read_tracks(path, **VIDEO)
        assert len(tracks) == facts["frames"]
        assert sum(len(frame.boxes) for frame in tracks) == facts["rows"] - facts["col7_zero_rows"]
        if facts["tracks"] and not facts["col7_zero_rows"]:
            assert len(tracks.census().objects) == facts["tracks"]


def test_cvat(indexed):
    for path, facts in indexed("cvat"):
        tracks = read_tracks(path, fps=1)
        assert tracks.size == tuple(map(int, facts["size"]))
        assert next(iter(tracks)).time == facts["frame_range"][0]
        assert {name for frame in tracks for name in frame.object_names} <= set(facts["labels"])
        if list(facts["shapes"]) == ["box"]:
            assert sum(len(f.boxes) for f in tracks) == facts["shapes"]["box"] - facts["outside"]
            assert len(tracks.census().objects) == facts["tracks"]


def test_boris(indexed):
    for path, facts in indexed("boris"):
        timeline = read_timeline(path)
        assert len(timeline) == facts["types"].get("STATE", facts["types"].get("START"))
        assert sorted({segment.id for segment in timeline}) == facts["subjects"]


def test_elan(indexed):
    for path, facts in indexed("elan"):
        counts = Counter({tier: len(read_timeline(path, tier)) for tier in facts["tiers"]})
        assert counts <= Counter(facts["tiers"])
        assert counts.total() == facts["aligned"] + facts["ref"] - facts["empty_values"]


def test_labelme(indexed):
    # Ten polygons make six zones: some share a group, and one is labelled __ignore__.
    assert [len(read_zones(path)) for path, _ in indexed("labelme")] == [6, 5, 4]
