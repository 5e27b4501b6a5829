import json

import pytest
import typer
from tests.evaluation.clips import Parrot, make_clip, spell
from typer.testing import CliRunner

from geovis_edge.cli.evaluate import evaluate
from geovis_edge.errors import InputError
from geovis_edge.evaluation import protocol
from geovis_edge.evaluation.fingerprint import fingerprint
from geovis_edge.formats.timeline import write_timeline
from geovis_edge.formats.tracks_jsonl import write_tracks


@pytest.fixture
def run(tmp_path, monkeypatch):
    clips = [make_clip(spell("aabb"), "one"), make_clip(spell("aazz"), "two", x=9)]
    for clip in clips:
        write_tracks(clip.tracks, tmp_path / f"{clip.name}.jsonl")
        write_timeline(clip.labels, tmp_path / f"{clip.name}.csv")
    (tmp_path / "clips.csv").write_text("clip,group\none,ann\ntwo,[bob]\n")
    model = Parrot(spell("aabb"), trained_on=[fingerprint(clips[0])])
    monkeypatch.setattr(protocol, "_load", lambda *_, **__: model)
    app = typer.Typer()
    app.command()(evaluate)
    return lambda *args: CliRunner().invoke(app, [str(tmp_path), *args], catch_exceptions=False)


def test_the_tables_give_groups_classes_and_warnings(run):
    out = run().stdout
    rows = {line.split()[0]: line.split()[1:] for line in out.splitlines() if line}
    assert [rows[name][2] for name in ("ann", "[bob]", "mean")] == ["100.0", "50.0", "75.0"]
    assert rows["z"] == ["0.0", "-", "0.0", "1", "0", "b", "100.0"]
    assert "TRAINING DATA" in out
    assert "Objects" not in out


def test_json_and_options(run):
    report = json.loads(run("--json", "--only", "[bob]", "--rename", "z=b").stdout)
    assert (report["people"]["f1"]["50"], report["training_clips"]) == (100, [])
    given = json.loads(run("--json", "--given-segments", "--shared-classes").stdout)
    assert given["people"]["segment_accuracy"] == pytest.approx(400 / 6)


def test_the_confusion_matrix_is_drawn(run, tmp_path):
    run("--plot", str(tmp_path / "confusion.png"))
    assert (tmp_path / "confusion.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--rename", "z"], "THEIRS=OURS"),
        (["--plot", "a.txt"], "plot.png"),
        (["--only", "x"], "ann"),
    ],
)
def test_a_wrong_option_says_what_was_expected(run, args, message):
    with pytest.raises(InputError, match=message):
        run(*args)
