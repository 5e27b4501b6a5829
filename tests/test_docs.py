"""The Python snippets of the README and of the API page run as they stand."""

import re
from pathlib import Path

import pytest

import geovis_edge as gv
from geovis_edge.simulation.tabletop import simulate_tabletop, tabletop_demo

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("page", ["README.md", "docs/streams.md"])
def test_snippets_print_labels(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    gv.write_tracks(tabletop_demo().tracks, "kitchen.jsonl")
    frame = next(iter(simulate_tabletop(people=2, objects=1, duration=1).tracks))
    names = {"keypoints": frame.keypoints, "boxes": frame.boxes}
    for snippet in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL):
        exec(snippet, names)
    assert "idle" in capsys.readouterr().out


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
