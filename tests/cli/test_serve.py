import signal
import subprocess
import sys

from tests.serve.peers import ask, eventually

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
