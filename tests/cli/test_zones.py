import numpy as np
import pytest
import typer
from PIL import Image
from typer.testing import CliRunner

from geovis_edge.cli.zones import zones
from geovis_edge.errors import InputError
from geovis_edge.formats.tracks_jsonl import write_tracks
from geovis_edge.formats.zones import read_zones
from geovis_edge.simulation.lobby import lobby_demo


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tracks(lobby_demo().clip.tracks, "day.jsonl")
    Image.new("RGB", (640, 360), (0, 200, 0)).save("still.jpg")
    Image.new("L", (300, 300)).save("square.png")
    app = typer.Typer()
    app.command()(zones)
    return lambda line: CliRunner().invoke(app, line, catch_exceptions=False)


def test_it_writes_zones_and_draws_them_over_the_still(run):
    result = run("day.jsonl -o z.json --plot z.png --still still.jpg --min-touches 1")
    names = [zone.name for zone in read_zones("z.json")]
    assert names == [line.split()[0] for line in result.stdout.splitlines()[1:]] != []
    with Image.open("z.png") as picture:
        pixels = np.asarray(picture.convert("RGB"), int)
    assert (np.abs(pixels - (0, 200, 0)).sum(axis=2) < 10).mean() > 0.6
    assert (pixels == (0, 229, 255)).all(axis=2).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--min-touches 99", "found no zone"),
        ("--plot z.png --still square.png", "1280x720.*300x300"),
        ("--min-touches 1", "--force"),
        ("--plot z.txt", "picture"),
        ("--still still.jpg", "--plot"),
        ("--plot still.jpg --still still.jpg", "its own name"),
    ],
)
def test_a_mistake_leaves_the_old_zones_file_alone(run, tmp_path, options, message):
    (tmp_path / "z.json").write_text("mine")
    with pytest.raises(InputError, match=message):
        run(f"day.jsonl -o z.json {options}")
    assert (tmp_path / "z.json").read_text() == "mine"
