"""No command costs the user a file: not by replacing it, and not by being stopped."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import geovis_edge as gv
from geovis_edge.cli.main import app
from geovis_edge.simulation.tabletop import tabletop_demo

# Plays clip.jsonl as a camera or a slow video, which then hangs.
PLAYER = """
import time, geovis_edge as gv
from geovis_edge import video
from geovis_edge.cli.main import main

def read_video(source, **_):
    def chunks():
        yield from clip.chunks()
        print("played", flush=True)
        while True:
            time.sleep(0.01)

    clip = gv.read_tracks("clip.jsonl")
    tracks = video.VideoTracks(clip.skeleton, clip.size, chunks, live=source == "0")
    tracks.status.online = True
    return tracks

video.read_video = read_video
main()
"""


@pytest.fixture
def geovis(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gv.write_tracks(tabletop_demo().tracks, "clip.jsonl")
    Path("labels.csv").write_text("id,start,end,label\n1,0,2,drinking\n")
    return lambda line: CliRunner().invoke(app, line, catch_exceptions=False)


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    "line",
    [
        "run clip.jsonl --output a.csv",
        "run clip.jsonl --output a.eaf",
        "convert labels.csv --video film.mp4 --output a.eaf",
        "convert clip.jsonl --output a.jsonl",
    ],
)
def test_a_corrected_output_is_replaced_only_by_force(geovis, line):
    output = Path(line.split()[-1])
    geovis(line)
    output.write_bytes(output.read_bytes().replace(b' DATE="2', b' DATE="1'))
    assert geovis(line).exit_code == 0
    output.write_text(output.read_text().replace("drinking", "sipping").replace("cup1", "mug1"))
    corrected = files()
    with pytest.raises(gv.InputError, match=r"would be lost.*--force"):
        geovis(line)
    assert files() == corrected
    geovis(f"{line} --force")
    assert "sipping" not in output.read_text()
    assert "mug1" not in output.read_text()


def stopped(line, *signals):
    command = [sys.executable, "-c", PLAYER, *line.split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        if "played\n" in process.stdout:
            for number in signals:
                process.send_signal(number)
        process.communicate()
    return process.returncode


@pytest.mark.parametrize("signals", [[signal.SIGTERM] * 2, [signal.SIGHUP]], ids=["TERM", "HUP"])
def test_a_live_run_that_is_told_to_stop_writes_its_timeline(geovis, signals):
    assert stopped("run 0 --model tabletop --output live.csv", *signals) == 0
    assert "drinking" in [segment.label for segment in gv.read_timeline("live.csv")]


def test_a_live_run_is_refused_before_it_starts_and_a_stopped_one_leaves_no_draft(geovis):
    before = files()
    assert stopped("run 0 --output labels.csv", signal.SIGKILL) == 1
    assert stopped("convert film.mp4 --output film.jsonl", signal.SIGTERM) == 130
    assert files() == before
