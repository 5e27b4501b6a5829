"""Each command from start to exit, on a short and on a long recording.

python -m benchmarks.commands [--short 1] [--long 60] [--only run]
"""

import compileall
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

import geovis_edge as gv
from benchmarks.recordings import RATE, Recordings

Arguments = Sequence[str | Path]

_OTHERS = ("--fps", str(RATE), "--size", "1920x1080")
COMMANDS: dict[str, Callable[[Recordings], Arguments]] = {
    "run --output": lambda r: ("run", r.table_file, "--output", "out.csv"),
    "run, to a pipe": lambda r: ("run", r.table_file),
    "run --plot": lambda r: ("run", r.table_file, "--plot", "out.png"),
    "run --model tabletop-offline": lambda r: ("run", r.table_file, "--model", "tabletop-offline"),
    "convert, our tracks": lambda r: ("convert", r.table_file, "--output", "out.jsonl"),
    "convert, AlphaPose": lambda r: ("convert", r.alphapose_file, *_OTHERS, "-o", "out.jsonl"),
    "convert, CSV to ELAN": lambda r: ("convert", r.timeline_file, "--output", "out.eaf"),
    "zones": lambda r: ("zones", r.lobby_file, "--min-touches", "1", "--output", "out.json"),
    "evaluate": lambda r: ("evaluate", r.dataset),
    "summary": lambda r: ("summary", r.timeline_file),
    "info": lambda _: ("info", "tabletop"),
    "demo": lambda _: ("demo",),
}
REPEAT_SECONDS = 2.0

# A child's peak of memory starts at its parent's, so a small process of its own starts it.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3)
"""


def measure(arguments: Arguments, folder: Path) -> tuple[float, float]:
    """The median seconds of a few runs, or of one long one, and the peak of memory in MB."""
    line = [sys.executable, "-c", _LAUNCHER, sys.executable, "-m", "geovis_edge", *arguments]
    seconds: list[float] = []
    while sum(seconds) < REPEAT_SECONDS:
        for earlier in folder.glob("out.*"):
            earlier.unlink()
        result = subprocess.run(line, cwd=folder, capture_output=True, text=True)
        if result.returncode:
            sys.exit(result.stderr)
        took, megabytes = map(float, result.stdout.split())
        seconds.append(took)
    return median(seconds), megabytes


def main(
    short: Annotated[int, typer.Option(min=1, help="Minutes.")] = 1,
    long: Annotated[int, typer.Option(min=1, help="Minutes.")] = 60,
    only: Annotated[str, typer.Option(help="The start of the rows' names.")] = "",
) -> None:
    # As pip does when it installs a package.
    compileall.compile_dir(Path(gv.__file__).parent, quiet=1)
    print(f"| `geovis` | {short} min | {long} min | Frames a second |\n|---|---|---|---|")
    with TemporaryDirectory() as folder:
        sizes = [Recordings(Path(folder, "short"), short), Recordings(Path(folder, "long"), long)]
        for name, arguments in COMMANDS.items():
            if name.startswith(only):
                print(f"| `{name}` | {' | '.join(_cells(arguments, sizes))} |", flush=True)


def _cells(arguments: Callable[[Recordings], Arguments], sizes: Sequence[Recordings]) -> list[str]:
    cells = []
    for size in sizes:
        seconds, megabytes = measure(arguments(size), size.folder)
        cells.append(f"{seconds:.2f} s, {megabytes:.0f} MB")
        if not any(isinstance(argument, Path) for argument in arguments(size)):
            return cells + [""] * len(sizes)
    return [*cells, f"{60 * RATE * size.minutes / seconds:,.0f}"]


if __name__ == "__main__":
    typer.run(main)
