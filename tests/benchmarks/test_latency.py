"""The latency benchmark, as the README runs it."""

import json
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "latency.py"


def test_the_script_times_each_back_end_from_any_folder(tmp_path):
    # The run itself fails if a peer's outputs, on either form of the graph, differ from ours.
    command = [sys.executable, SCRIPT, "--model", "tabletop", "--seconds", "0.01", "--json"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    (case,) = json.loads(run.stdout)["cases"]
    timings = {timing["runtime"]: timing for timing in case["timings"]}
    assert {"geovis onnxruntime", "ONNX Runtime", "PyTorch"} < timings.keys()
    default = case["timings"][0]
    assert default["runtime"].startswith("geovis cpu")
    assert min(default["mean_ms"], default["p99_ms"], default["speedup"]) > 0
    assert not list(tmp_path.iterdir())
