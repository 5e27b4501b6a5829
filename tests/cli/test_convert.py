import json
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from geovis_edge import video
from geovis_edge.cli.convert import convert
from geovis_edge.data.frame import Frame
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.data.tracks import Tracks, in_chunks
from geovis_edge.errors import InputError
from geovis_edge.formats.dataset import read_dataset
from geovis_edge.formats.tracks import read_tracks
from geovis_edge.formats.zones import read_zones

EVENTS = "Subject,Behavior,Start (s),Stop (s)\nworker 1,pack,0,2\nworker 2,wait,0,2\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("events.csv").write_text(EVENTS)
    app = typer.Typer()
    app.command()(convert)
    return lambda line: CliRunner().invoke(app, line, catch_exceptions=False)


def test_from_other_tools_to_a_dataset_whose_labels_and_tracks_share_a_name(run):
    entries = [{"image_id": n, "keypoints": [20, 40, 1, 20, 60, 1], "idx": n + 1} for n in range(2)]
    Path("poses.json").write_text(json.dumps(entries))
    bench = {"label": "Anna", "points": [[0, 0], [50, 100]]}
    Path("bench.json").write_text(
        json.dumps({"shapes": [bench], "imageWidth": 100, "imageHeight": 100})
    )
    Path("set").mkdir()
    poses = "poses.json --fps 1 --size 100x100 --skeleton head,neck"
    run("bench.json -o places.json")
    assert read_zones("places.json")[0].box == (0, 0, 0.5, 1)
    assert "2 frames; people: Anna" in run(f"{poses} --places places.json -o set/a.jsonl").output
    assert "people: Ben;" in run(f"{poses} --person Ben=1,2 -o other.jsonl").output
    run("events.csv --tier 'worker 1=Anna' -o labels.eaf")
    run("labels.eaf -o set/a.csv")
    (clip,) = read_dataset("set").clips
    assert [frame.person_ids for frame in clip.tracks] == [["Anna"], ["Anna"]]
    assert [(segment.id, segment.label) for segment in clip.labels] == [("Anna", "pack")]


def test_a_video_goes_to_the_video_reader_at_the_rate_of_fps(run, monkeypatch):
    def read_video(source, rate, **_):
        return Tracks.from_frames([Frame(0), Frame(1 / rate)], "coco17", (64, 48), source)

    monkeypatch.setattr(video, "read_video", read_video)
    run("clip.mp4 --fps 4 -o a.jsonl")
    assert [frame.time for frame in read_tracks("a.jsonl")] == [0, 0.25]


def test_ctrl_c_keeps_what_a_camera_recorded(run, monkeypatch):
    def chunks():
        yield from in_chunks([Frame(1), Frame(2)], camera.skeleton)
        raise KeyboardInterrupt

    camera = video.VideoTracks(Skeleton.of("coco17"), (64, 48), chunks, live=True)
    monkeypatch.setattr(video, "read_video", lambda *_, **__: camera)
    assert run("0 -o a.jsonl").exit_code == 0
    assert len(read_tracks("a.jsonl")) == 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("events.csv -o events.csv", "its own name"),
        ("events.csv -o a.xlsx", "NAME.jsonl for tracks"),
        ("events.csv b.csv -o a.csv", "only tracks"),
        ("events.csv --places z.json -o a.csv", "--places does not apply"),
        ("events.csv --person Anna -o a.csv", "NAME=ID,ID"),
        ("a.json --size 640 -o a.jsonl", "such as 1920x1080"),
        ("a.json b.mp4 -o a.jsonl", "only input"),
        ("gone.json -o a.jsonl", "no file gone.json"),
    ],
)
def test_a_mistake_is_named_and_changes_no_file(run, line, message):
    with pytest.raises(InputError, match=message):
        run(line)
    assert [path.read_text() for path in Path().iterdir()] == [EVENTS]
