import os
import subprocess
import sys
from pathlib import Path

import pytest

import geovis_edge as gv
from geovis_edge.simulation.tabletop import simulate_tabletop

EXAMPLE = Path(__file__).parents[2] / "examples" / "ray_archive.py"


@pytest.fixture
def on_loopback(tmp_path):
    """The environment for a new cluster that talks to nothing else."""
    # Without this file Ray asks cloud metadata services where it runs, even with statistics off.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    return os.environ | {
        "HOME": str(tmp_path),
        "RAY_ADDRESS": "local",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Keeps to loopback on Linux too.
        "RAY_USAGE_STATS_ENABLED": "0",
    }


def test_a_cluster_labels_what_is_left_and_names_a_bad_file(tmp_path, on_loopback):
    archive, timelines = tmp_path / "archive", tmp_path / "timelines"
    archive.mkdir()
    timelines.mkdir()
    for seed in range(3):
        gv.write_tracks(simulate_tabletop(duration=8, seed=seed).tracks, archive / f"{seed}.jsonl")
    (archive / "1-cut.jsonl").write_bytes((archive / "1.jsonl").read_bytes()[:5000])
    (timelines / "0.csv").write_text("done before")

    command = [sys.executable, EXAMPLE, "archive", "timelines"]
    run = subprocess.run(
        command, cwd=tmp_path, env=on_loopback, capture_output=True, text=True, timeout=300
    )

    assert run.returncode == 1, run.stderr
    assert "1-cut.jsonl, line 4: cut off" in run.stderr
    assert sorted(path.name for path in timelines.iterdir()) == ["0.csv", "1.csv", "2.csv"]
    assert (timelines / "0.csv").read_text() == "done before"
    for name in "12":
        expected = gv.Recognizer("tabletop-offline").recognize(archive / f"{name}.jsonl")
        gv.write_timeline(expected, tmp_path / "expected.csv")
        assert (timelines / f"{name}.csv").read_text() == (tmp_path / "expected.csv").read_text()
