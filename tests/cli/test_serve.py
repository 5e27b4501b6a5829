import signal
import subprocess
import sys

import pytest
from tests.serve.peers import ask, eventually
from tests.serve.stand_in import HEADER
from typer.testing import CliRunner

from geovis_edge.cli.main import app

SERVE = [sys.executable, "-m", "geovis_edge", "serve"]


def test_the_demo_labels_people_stops_on_ctrl_c_and_leaves_no_file(tmp_path):
    command = [*SERVE, "--demo", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=tmp_path) as process:
        try:
            url = process.stderr.readline().removeprefix("Serving on ").strip()
            assert url.startswith("http://127.0.0.1:")
            camera, *_ = ask(url, "/api/status").json["cameras"]
            assert [zone["name"] for zone in camera["zones"]] == ["atm", "check_in"]
            assert camera["event_labels"] == ["using", "fallen"]
            [person] = eventually(lambda: ask(url, "/api/live").json[0]["people"][:1])
            assert person["guess"]["label"] in {*camera["colours"], None}
            assert ask(url, "/api/overview").json["simulated"]
            assert ask(url, "/api/events", rule="queue").json["events"]
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 0
            assert process.stderr.read() == ""
        finally:
            process.kill()
    assert not list(tmp_path.iterdir())


def test_a_mistake_is_one_line(tmp_path):
    (tmp_path / "site.toml").write_text("[cameras.door]\nsorce = 0")
    run = subprocess.run(SERVE, capture_output=True, text=True, cwd=tmp_path)
    assert (run.returncode, run.stderr) == (
        1,
        "error: site.toml: cameras.door.sorce: unknown key.\n",
    )


@pytest.fixture
def site_of(tmp_path, monkeypatch):
    """The site that the command would serve, given its arguments."""
    served = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("geovis_edge.serve.serve", lambda site, _: served.append(site))

    def site_of(*arguments):
        CliRunner().invoke(app, ["serve", *arguments], catch_exceptions=False)
        return served.pop()

    return site_of


def test_it_starts_empty_or_with_one_source_and_leaves_another_site_alone(site_of, tmp_path):
    empty = site_of()
    assert (empty.cameras, empty.file) == ({}, tmp_path / "site.toml")
    empty.file.write_text("cameras.door.source = 0")
    (tmp_path / "my clip.jsonl").write_text(HEADER)
    for given, name, source in [
        ("rtsp://me:hunter2@localhost:1/a", "localhost-1-a", None),
        ("my clip.jsonl", "my-clip", str(tmp_path / "my clip.jsonl")),
        ("1", "webcam-1", 1),
    ]:
        site = site_of(given)
        assert {n: camera.source for n, camera in site.cameras.items()} == {name: source or given}
        assert site.database.path == tmp_path / f"geovis-{name}" / "geovis.db"
    channels = [site_of(f"rtsp://localhost:1/a?channel={n}&key=hunter2").file for n in (1, 2)]
    assert channels[0] != channels[1]
    assert "hunter2" not in str(channels)
    assert list(site_of().cameras) == ["door"]
    assert len(list(tmp_path.iterdir())) == 2


def test_one_source_keeps_what_the_page_set_up_and_takes_a_new_password(site_of):
    file = site_of("rtsp://me:old@localhost:1/a").file
    file.parent.mkdir()
    file.write_text('[cameras.renamed]\nsource = "rtsp://me:old@localhost:1/a"\nrotate = 90\n')
    [camera] = site_of("rtsp://me:new@localhost:1/a").cameras.values()
    assert (camera.source, camera.rotate) == ("rtsp://me:new@localhost:1/a", 90)
    assert "old" not in file.read_text()
