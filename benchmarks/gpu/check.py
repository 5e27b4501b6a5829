"""Builds the package for this machine's GPU, tests it, times it, and writes one JSON report.

python -m benchmarks.gpu.check [REPORT]

It uses no network, and changes nothing that is installed.
"""

import json
import os
import platform
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Any
from xml.etree import ElementTree

import typer

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "build" / "gpu-check"
PACKAGE = FOLDER / "site"
# -S keeps out an editable install, which would win over this build.
PYTHON = [sys.executable, "-S", "-m"]
ENVIRONMENT = os.environ | {
    "PYTHONPATH": os.pathsep.join([str(PACKAGE), *sys.path]),
    "PATH": os.pathsep.join([os.environ["PATH"], "/usr/local/cuda/bin"]),
    "OMP_NUM_THREADS": "1",
}
SANITIZED_TESTS = "not label_check and not most_entities and not bundled and not 2000"
"""Sanitizers are slow, and the rest already reach every kernel."""
BENCHMARKS = {
    "latency": "benchmarks.latency --model tabletop --model lobby --streams 1 --streams 32"
    " --seconds 0.3 --no-reduced-peers",
    "steps": "benchmarks.gpu.steps",
}

Step = dict[str, Any]


def run(name: str, command: list[str], gives_json: bool = False) -> Step:
    """Run a command, keeping its log."""
    start, log = time.monotonic(), FOLDER / f"{name}.log"
    if shutil.which(command[0], path=ENVIRONMENT["PATH"]) is None:
        command = [sys.executable, "-c", f"raise SystemExit('{command[0]} is not installed')"]
    with log.open("w") as file:
        out = subprocess.PIPE if gives_json else file
        done = subprocess.run(command, cwd=ROOT, env=ENVIRONMENT, stdout=out, stderr=file)
    step = {"name": name, "passed": not done.returncode, "seconds": round(time.monotonic() - start)}
    print(f"{name}: {'FAILED' if done.returncode else 'passed'}, {step['seconds']} s", flush=True)
    if gives_json and not done.returncode:
        return step | {"results": json.loads(done.stdout)}
    return step | {
        "log": log.read_text(errors="replace").splitlines()[-40 if done.returncode else -2 :]
    }


def run_tests(name: str, sanitizer: bool) -> Step:
    """The GPU tests. One that skips has checked nothing, so it fails."""
    results = FOLDER / f"{name}.xml"
    results.unlink(missing_ok=True)
    command = [
        *PYTHON,
        "pytest",
        "-q",
        "--tb=short",
        "-m",
        "gpu",
        f"--junitxml={results}",
        "tests/cuda",
    ]
    if sanitizer:
        options = [f"--tool={name}", "--error-exitcode=1", "--kernel-name", "kns=geovis"]
        command = ["compute-sanitizer", *options, *command, "-k", SANITIZED_TESTS]
    step = run(name, command)
    suite = ElementTree.parse(results).getroot()[0].attrib if results.exists() else {}
    counts = {key: int(suite.get(key, 0)) for key in ("tests", "failures", "errors", "skipped")}
    return step | counts | {"passed": step["passed"] and not counts["skipped"]}


def main(report: Annotated[Path, typer.Argument()] = FOLDER / "report.json") -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    offline = [
        "--no-index",
        "--no-deps",
        "--no-build-isolation",
        "--upgrade",
        "--target",
        str(PACKAGE),
    ]
    settings = ["-Ccmake.define.GEOVIS_CUDA=STRICT", f"-Cbuild-dir={FOLDER / 'cmake'}"]
    steps = [run("build", [sys.executable, "-m", "pip", "install", *offline, *settings, "."])]
    if steps[0]["passed"]:
        ask = "import json, geovis_edge._cuda as cuda; print(json.dumps(cuda.device()))"
        steps.append(run("gpu", [*PYTHON[:2], "-c", ask], gives_json=True))
    if steps[-1]["passed"]:
        # Each needs a core and about 2 GB, and a Jetson has few of either.
        with ThreadPoolExecutor(max((os.cpu_count() or 1) // 5, 1)) as pool:
            steps += pool.map(run_tests, ["tests", "memcheck", "racecheck"], [False, True, True])
        for name, line in BENCHMARKS.items():
            steps.append(run(name, [*PYTHON, *line.split(), "--json"], gives_json=True))
    passed = all(step["passed"] for step in steps)
    facts = {"passed": passed, "machine": platform.machine(), "python": platform.python_version()}
    report.write_text(json.dumps(facts | {"steps": steps}, indent=1))
    print(f"{'Passed' if passed else 'FAILED'}. The report is {report}; logs are in {FOLDER}.")
    raise typer.Exit(not passed)


if __name__ == "__main__":
    typer.run(main)
