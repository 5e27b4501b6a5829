"""The command as users call it, in a process of its own."""

import json
import subprocess
import sys

import pytest

import geovis_edge as gv
from geovis_edge.simulation.tabletop import tabletop_demo

WITHOUT_EXTRAS = (
    "import sys\n"
    "sys.modules.update(dict.fromkeys(['torch', 'onnxruntime', 'matplotlib', 'sklearn', 'av']))\n"
)


@pytest.fixture
def geovis(tmp_path):
    gv.write_tracks(tabletop_demo().tracks, tmp_path / "clip.jsonl")

    def call(line, prelude=""):
        script = f"{prelude}from geovis_edge.cli.main import main; main()"
        command = [sys.executable, "-c", script, *line.split()]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return call


def test_the_demo_needs_no_extra_and_says_that_it_is_synthetic(geovis):
    result = geovis("demo", WITHOUT_EXTRAS)
    assert result.returncode == 0, result.stderr
    assert all(word in result.stdout for word in ("synthetic", "drinking", "cup1", "using"))


def test_run_shows_people_and_writes_objects_too(geovis, tmp_path):
    shown = geovis("run clip.jsonl", WITHOUT_EXTRAS).stdout
    assert "drinking" in shown
    assert "drinkable" not in shown
    assert geovis("run clip.jsonl --output out.csv --plot out.png").returncode == 0
    expected = gv.Recognizer().recognize(tmp_path / "clip.jsonl")
    assert [s.label for s in gv.read_timeline(tmp_path / "out.csv")] == [s.label for s in expected]
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


def test_a_zone_model_without_zones_says_what_is_missing(geovis):
    assert "--zones" in geovis("run clip.jsonl --model lobby").stderr


def test_info_shows_back_ends_and_cards(geovis):
    assert "tabletop-offline" in geovis("info").stdout
    assert "research only" in geovis("info tabletop").stdout
    assert json.loads(geovis("info tabletop --json").stdout)["family"] == "geovis"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run nothing.jsonl", "nothing.jsonl"),
        ("run clip.jsonl --model clip.jsonl", "damaged"),
        ("run clip.jsonl --backend gpu", "cuda"),
        ("run clip.jsonl --precision int3", "int3"),
        ("run clip.jsonl --zones no.json", "error: no.json: No such file"),
        ("run nothing.jsonl --output .", "is a folder"),
        ("run clip.jsonl --output clip.jsonl", "its own name"),
        ("run clip.jsonl --output no/out.csv", "no folder"),
        ("run clip.jsonl --backend onnxruntime", 'pip install "geovis-edge[onnxruntime]"'),
        ("run clip.jsonl --plot out.png", 'pip install "geovis-edge[plot]"'),
        ("train . --output m.onnx", 'pip install "geovis-edge[train]"'),
    ],
)
def test_a_mistake_is_one_line_and_a_failure(geovis, tmp_path, line, message):
    result = geovis(line, WITHOUT_EXTRAS)
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (1, "", 1)
    assert message in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["clip.jsonl"]
