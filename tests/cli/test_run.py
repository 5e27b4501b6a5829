"""Which model `geovis run` takes, and the events that it gives."""

import json
import logging
from pathlib import Path

import pytest
from typer.testing import CliRunner

import geovis_edge as gv
from geovis_edge import video
from geovis_edge.cli.main import app
from geovis_edge.data.chunk import Chunk
from geovis_edge.formats.events import read_events
from geovis_edge.simulation.lobby import lobby_demo

RULES = '[[rules]]\nname = "on_foot"\nlabel = "walking"\nfor = 1\n'


@pytest.fixture(scope="module")
def clip():
    return lobby_demo().clip


@pytest.fixture
def geovis(clip, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gv.write_tracks(clip.tracks, "day.jsonl")
    gv.write_zones(clip.zones, "zones.json")
    Path("rules.toml").write_text(RULES)
    return lambda line: CliRunner().invoke(app, line, catch_exceptions=False).stdout


def test_tracks_take_lobby_unless_an_object_appears(geovis, caplog):
    caplog.set_level(logging.INFO, "geovis_edge")
    assert "walking" in geovis("run day.jsonl")
    assert 'Using the model "lobby"' in caplog.text
    with Path("day.jsonl").open("a") as file:
        file.write('{"time": 999, "objects": [{"id": 1, "box": [10, 10, 20, 20]}]}')
    assert geovis("run day.jsonl") == geovis("run day.jsonl --model tabletop")


def test_events_are_written_shown_and_summed_up(geovis, clip):
    geovis("run day.jsonl --zones zones.json --rules rules.toml --events events.csv")
    events = read_events("events.csv")
    visits = [event for event in events if event.rule == "using"]
    assert {visit.target for visit in visits} == {zone.name for zone in clip.zones}
    assert all(event.person_ids for event in events)
    assert "on_foot" in geovis("run day.jsonl --rules rules.toml --output day.csv")
    rows = {row["label"]: row for row in json.loads(geovis("summary events.csv --json"))["events"]}
    assert (rows["using"]["count"], rows["on_foot"]["count"]) == (
        len(visits),
        len(events) - len(visits),
    )
    assert rows["using"]["seconds"] == pytest.approx(sum(visit.duration for visit in visits))
    assert geovis("summary events.csv").split()[:2] == ["rule", "count"]


@pytest.mark.parametrize("ending", [KeyboardInterrupt, gv.InputError("the camera broke")])
def test_a_camera_gives_a_recording_s_events_however_it_ends(geovis, clip, monkeypatch, ending):
    def chunks():
        yield from (Chunk.from_frames([frame], clip.tracks.skeleton) for frame in clip.tracks)
        raise ending

    camera = video.VideoTracks(clip.tracks.skeleton, clip.tracks.size, chunks, live=True)
    camera.status.online = True
    monkeypatch.setattr(video, "read_video", lambda *_, **__: camera)
    geovis("run day.jsonl --zones zones.json --events recorded.csv")
    if ending is KeyboardInterrupt:
        assert "event using" in geovis("run 0 --zones zones.json --events live.csv")
    else:
        with pytest.raises(gv.InputError, match="the camera broke"):
            geovis("run 0 --zones zones.json --events live.csv")
    assert read_events("live.csv") == read_events("recorded.csv") != []


@pytest.mark.parametrize(
    ("options", "objects", "label"),
    [
        ("", False, "walking"),
        ("--objects 'cup, cell phone'", ["cup", "cell phone"], "idle"),
        ("--model tabletop", True, "idle"),
        ("--model tabletop --objects none", False, "idle"),
    ],
)
def test_a_video_is_searched_for_objects_only_on_request(
    geovis, clip, monkeypatch, options, objects, label
):
    asked = {}
    monkeypatch.setattr(video, "read_video", lambda _, **given: asked.update(given) or clip.tracks)
    assert label in geovis(f"run day.mp4 --rotate 180 --threads 2 --pose blazepose {options}")
    wanted = {"objects": objects, "rotate": 180, "threads": 2, "pose": "blazepose"}
    assert asked | wanted == asked


def test_tracks_from_a_camera_upside_down_are_turned(geovis, clip):
    frames = (
        gv.Frame(f.time, f.keypoints * (-1, -1, 1) + (*clip.tracks.size, 0), f.person_ids)
        for f in clip.tracks
    )
    gv.write_tracks(gv.Tracks.from_frames(frames, "coco17", clip.tracks.size), "turned.jsonl")
    geovis("run day.jsonl --output day.csv")
    geovis("run turned.jsonl --rotate 180 --output turned.csv")
    upright, turned = (gv.summarize(name).people for name in ("day.csv", "turned.csv"))
    assert [a.label for a in turned[:2]] == [a.label for a in upright[:2]]
    assert turned[0].seconds == pytest.approx(upright[0].seconds, rel=0.05)


def test_a_blank_elan_file_has_a_tier_for_each_person_and_no_label(geovis, clip):
    geovis("convert day.jsonl --video day.mp4 --output day.eaf")
    assert not gv.read_timeline("day.eaf")
    document, id = pytest.importorskip("pympi").Eaf("day.eaf"), clip.labels[0].id
    document.add_annotation(f"person {id}", 1000, 2500, "pick")
    document.to_file("day.eaf")
    assert list(gv.read_timeline("day.eaf")) == [gv.Segment("person", id, 1, 2.5, "pick")]
