"""Each page's blocks run in order, in one folder of sample files and one Python namespace.

Two things are cut short: training stops after one epoch, and the service as soon as it has started.
"""

import re
import shutil
import subprocess
import threading
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import msgspec
import pytest
from msgspec.structs import replace
from tests.docs.pages import PAGES, SHELLS
from tests.docs.samples import given_names, write_samples
from typer.testing import CliRunner

import geovis_edge as gv
from geovis_edge import serve
from geovis_edge.cli.main import app
from geovis_edge.serve.cameras.inbox import Inbox
from geovis_edge.serve.cameras.lines import parse_frames
from geovis_edge.serve.history.record import Record
from geovis_edge.training import run as training

ONLY_CHECKED = re.compile(r"make |pip install |python3? (-m benchmarks|examples/)|.*://")
"""Lines that would set up, measure or reach out. test_references.py checks their words."""


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    write_samples(folder := tmp_path_factory.mktemp("samples"))
    return folder


@pytest.fixture(autouse=True)
def _cut_short(monkeypatch):
    def start_and_stop(site, *load_model):
        sources = [str(camera.source) for camera in site.cameras.values()]
        is_local = not (site.mqtt or site.webhook) and all(Path(s).is_file() for s in sources)
        assert is_local, "this site reaches out. Say what its block needs."
        with serve.Service(replace(site, http=replace(site.http, port=0)), *load_model) as service:
            pass
        assert service.failure is None

    changed = training.changed
    monkeypatch.setattr(training, "changed", lambda *given: replace(changed(*given), epochs=1))
    monkeypatch.setattr(serve, "serve", start_and_stop)


@pytest.fixture
def client():
    """In place of an MQTT client: it reads each message as the service does."""
    inbox = Inbox(threading.Event(), None)

    def publish(topic, payload, retain=False):
        inbox.put_message(payload.encode(), retain)
        for _, view, line in inbox.frames:
            assert isinstance(parse_frames([line], view.skeleton)[0], gv.Frame)

    return SimpleNamespace(publish=publish)


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_snippets_run(page, samples, client, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = given_names() | {"__name__": "__main__", "client": client}
    for block in page.blocks:
        # So that a block which writes over a sample does not spoil it for the next.
        shutil.copytree(samples, tmp_path, dirs_exist_ok=True)
        print(block.where)
        if block.file:
            read_file(block, monkeypatch)
        elif block.language == "python" and not block.needs:
            assert "://" not in block.text, f"{block.where} reaches out. Say what it needs."
            lines_above = "\n" * int(block.where.rpartition(":")[2])
            exec(compile(lines_above + block.text, page.path, "exec"), names)
        elif block.language in SHELLS and not block.needs:
            output = "".join(run(words, block.where) for words in block.commands())
            if block.language == "console":
                assert output.splitlines() == block.shown_output(), block.where
    if page.path.name == "README.md":
        assert "idle" in capsys.readouterr().out


def run(words, where):
    if ONLY_CHECKED.match(" ".join(words)):
        return ""
    if words[0] in ("cp", "mkdir"):
        return subprocess.check_output(words, text=True)
    assert words[0] == "geovis", f"{where}: {words[0]} is not run here. Say what it needs."
    for option, value in pairwise(words):
        if option in ("--output", "-o", "--events") and Path(value).is_file():
            Path(value).unlink()  # A sample of that name would be kept, as the user's work is.
    result = CliRunner().invoke(app, words[1:], catch_exceptions=False)
    assert result.exit_code == 0, f"{where}: {result.output}"
    return result.stdout


class Message(msgspec.Struct, forbid_unknown_fields=True):
    type: str
    after: Record


def read_file(block, monkeypatch):
    (path := Path(block.file)).write_text(block.text, encoding="utf-8")
    if path.name in ("clips.csv", "folds.csv"):
        shutil.copy("zones.json", path.parent / "bench.json")
        assert gv.read_dataset(path.parent).folds()
    elif path.name == "event.json":
        assert msgspec.json.decode(block.text, type=Message).after.end_reason
    elif path.name == "rules.toml":
        assert gv.read_rules(path)
    elif path.suffix == ".toml":
        for name in re.findall(r"\{(GEOVIS_\w+)\}", block.text):
            monkeypatch.setenv(name, "sixteen-characters")
        assert serve.read_site(path).cameras
    else:
        readers = {".jsonl": gv.read_tracks, ".csv": gv.read_timeline, ".json": gv.read_zones}
        assert len(readers[path.suffix](path))
