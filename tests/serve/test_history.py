"""The history as its users reach it: over HTTP, in a spreadsheet, and in training."""

import io
import os
import shutil
import subprocess
import zipfile
from contextlib import closing
from datetime import datetime
from xml.etree import ElementTree

import numpy as np
import pytest
from tests.serve.peers import ask, events_of, eventually
from tests.serve.stand_in import record

import geovis_edge as gv
from geovis_edge.serve.history.store import Store
from geovis_edge.simulation.lobby import lobby_demo

SOFFICE = shutil.which("soffice")


@pytest.fixture
def play(start, broker, peer):
    """Sends a recording through Mosquitto to `lobby`, and gives the service once it has ended."""

    def play(tracks, zones, evidence="skeletons"):
        site = f'evidence = "{evidence}"\n[cameras.hall]\ntopic = "in"\nzones = "{zones}"\n'
        service = start(f"{site}timeout = 600", broker, gv.Recognizer)
        eventually(lambda: peer.state("available") == "online")
        header, *lines = tracks.read_text().splitlines()
        camera = service.cameras["hall"]
        peer.publish("in", header)
        for sent in range(0, len(lines), 100):
            peer.publish("in", part := lines[sent : sent + 100])
            eventually(lambda: camera.frames + camera.inbox.dropped == sent + len(part))  # noqa: B023
        service.__exit__()
        return start(site, broker, gv.Recognizer)

    return play


def test_real_tracks_become_a_message_an_event_a_replay_and_a_count(play, peer, shared_data):
    file, zones = (shared_data / "faults" / name for name in ("visitors.jsonl", "table.json"))
    url, frames = play(file, zones).url, list(gv.read_tracks(file))
    events = events_of(url, rule="using")
    [count] = ask(url, "/api/counts", per="all", rule="using").json["counts"]
    longest = max(events, key=lambda event: event["end_time"] - event["start_time"])
    assert (count["camera"], count["target"], count["count"]) == ("hall", "table", len(events))
    assert count["longest"] == pytest.approx(longest["end_time"] - longest["start_time"], abs=1e-3)
    assert ("end", longest["id"]) in [(m["type"], m["after"]["id"]) for m in peer.messages]

    replay = ask(url, "/api/replay", id=longest["id"]).json
    assert [zone["name"] for zone in replay["zones"]] == ["table"]
    assert -5 <= replay["frames"][0]["time"] < -4
    assert any(s["label"] == "using" and s["start"] == 0 for s in replay["segments"])
    shown = next(frame for frame in replay["frames"] if frame["time"] > 1)["people"][0]
    points = np.array(shown["keypoints"], float)[:, :2]
    sent = (person[:, :2] for frame in frames for person in frame.keypoints)
    assert any(np.allclose(points, person, atol=0.06, equal_nan=True) for person in sent)


def test_marked_replays_fine_tune_the_model(play, tmp_path):
    clip = lobby_demo(rate=10).clip
    gv.write_tracks(clip.tracks, tmp_path / "lobby.jsonl")
    gv.write_zones(clip.zones, tmp_path / "lobby.json")
    url = play(tmp_path / "lobby.jsonl", "lobby.json").url
    assert ask(url, "/api/dataset.zip").status == 404
    false, *_, true = events_of(url, rule="using")
    for event, mark in ((true, True), (false, False)):
        answer = ask(url, "/api/event", "PUT", id=event["id"], mark=str(mark).lower())
        assert answer.json == event | {"mark": mark}
    assert [event["id"] for event in events_of(url, mark="false")] == [false["id"]]

    zipfile.ZipFile(io.BytesIO(ask(url, "/api/dataset.zip").body)).extractall(tmp_path / "marked")
    dataset = gv.read_dataset(tmp_path / "marked")
    assert len(dataset.clips) == 2
    for event in (true, false):
        [exported] = [each for each in dataset.clips if event["id"] in each.name]
        own = [s for s in exported.labels if s.id in event["person_ids"] and s.start <= 1 < s.end]
        assert [s.label == "using" for s in own] == [event is true]
        assert exported.zones == clip.zones
    tuned = gv.train(tmp_path / "marked", start_from="lobby", settings={"epochs": 1})
    assert "using" in tuned.card.person_labels


def test_mistakes_in_a_request_are_named(start, tmp_path):
    with closing(Store(tmp_path / "geovis.db")) as store:
        store.write([record(1)])
    url = start("").url
    for method, path, query, status, words in [
        ("GET", "replay", {"id": "event2"}, 404, 'no event with the id "event2"'),
        ("GET", "replay", {"id": "event1"}, 404, 'evidence = "skeletons"'),
        ("GET", "snapshot", {"id": "event1"}, 404, 'evidence = "pictures"'),
        ("PUT", "event", {"id": "event1", "mark": "yes"}, 400, "mark"),
        ("GET", "counts", {"after": "nan"}, 400, "after"),
        ("GET", "counts", {"per": "week"}, 400, "per"),
        ("GET", "events.csv", {"tz": "Berlin"}, 400, "must name a time zone"),
    ]:
        answer = ask(url, f"/api/{path}", method, **query)
        assert (answer.status, words in answer.json["error"]) == (status, True), answer.json


@pytest.mark.parametrize(
    ("locale", "language", "delimiter"), [("en_US", 1033, ","), ("de_DE", 1031, ";")]
)
def test_a_spreadsheet_gets_local_times_as_dates(
    start, require, tmp_path_factory, tmp_path, locale, language, delimiter
):
    require(SOFFICE, "LibreOffice is missing; run .ci/install-serve-tools")
    began = datetime.fromisoformat("2027-02-03T23:30:05.700+00:00").timestamp()
    with closing(Store(tmp_path / "geovis.db")) as store:
        store.write(
            [record(1, start_time=began, end_time=began + 12.345, camera="Tür; 1,5", target="=1+1")]
        )
    csv = ask(start("").url, "/api/events.csv", tz="Asia/Kolkata", delimiter=delimiter).body
    (tmp_path / "events.csv").write_bytes(csv)
    profile = tmp_path_factory.getbasetemp() / "libreoffice"
    # As the import dialog proposes: the system's language, and no "detect special numbers".
    options = f"--infilter=CSV:{ord(delimiter)},34,76,1,,{language},false,false"
    subprocess.run(
        [
            SOFFICE,
            f"-env:UserInstallation={profile.as_uri()}",
            "--headless",
            options,
            "--convert-to",
            "fods",
            "events.csv",
        ],
        cwd=tmp_path,
        env=os.environ | {"LC_ALL": f"{locale}.UTF-8"},
        check=True,
        capture_output=True,
    )
    header, row = ElementTree.parse(tmp_path / "events.fods").findall(".//{*}table-row")
    cells = {
        "".join(name.itertext()).strip(): {k.rpartition("}")[2]: v for k, v in cell.items()}
        | {"text": "".join(cell.itertext()).strip()}
        for name, cell in zip(header, row, strict=True)
    }
    assert cells["start"].get("date-value") == "2027-02-04T05:00:05"
    assert cells["end"].get("date-value") == "2027-02-04T05:00:18"
    assert (cells["seconds"]["value"], cells["confidence_percent"]["value"]) == ("12", "50")
    assert (cells["date"]["date-value"], cells["time"]["text"]) == ("2027-02-04", "05:00:05")
    assert cells["camera"]["text"] == "Tür; 1,5"
    assert "formula" not in cells["target"]
