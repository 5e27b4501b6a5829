"""How time and memory grow with frames, people and streams, through Python and the command line.

python -m benchmarks.scaling [--hours 8]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import geovis_edge as gv
from benchmarks.scenes import whole_push
from geovis_edge.data.chunk import Chunk
from geovis_edge.simulation.tabletop import simulate_tabletop

RATE = 30


def seconds(call: Callable[[], Any], repeats: int) -> float:
    """The mean CPU time of a call, once warm."""
    call()
    start = time.process_time()
    for _ in range(repeats):
        call()
    return (time.process_time() - start) / repeats


def command(*arguments: str | Path) -> tuple[float, float]:
    """Seconds from start to exit, and the peak of resident memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "geovis_edge", *arguments])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"geovis {arguments[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1e3


def repeated(tracks: gv.Tracks, period: float, count: int) -> gv.Tracks:
    """One recording again and again."""

    def chunks() -> Iterator[Chunk]:
        for turn in range(count):
            for chunk in tracks.chunks():
                yield replace(chunk, times=chunk.times + turn * period)

    return replace(tracks, chunks=chunks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=1, help="of the long recording")
    minutes = round(parser.parse_args().hours * 60)
    minute = simulate_tabletop(3, 5, 60, RATE).tracks

    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "tracks.jsonl"), Path(folder, "timeline.csv")
        for count in (1, minutes):
            gv.write_tracks(repeated(minute, 60, count), source)
            took, memory = command("run", source, "--output", output)
            speed = count * len(minute) / took
            print(f"geovis run, {count} min: {took:.2f} s, {speed:,.0f} frames/s, {memory:.0f} MB")

    ten_minutes = repeated(minute, 60, 10)
    for name in ("tabletop", "tabletop-offline"):
        took = seconds(partial(gv.Recognizer(name).recognize, ten_minutes), 3)
        print(f"recognize with {name}, 10 min in memory: {len(ten_minutes) / took:,.0f} frames/s")

    recognizer = gv.Recognizer()
    for people in (3, 30, 300):
        objects = people * 5 // 3
        push = whole_push(recognizer, [simulate_tabletop(people, objects, duration=10)])
        took = seconds(push, 9000 // people)
        print(f"push, {people} people and {objects} objects: {took * 1e3:.3f} ms")
    scenes = [simulate_tabletop(duration=10, seed=seed) for seed in range(50)]
    for streams in (5, 50, 500):
        push = whole_push(recognizer, (scenes * 10)[:streams])
        print(f"push, {streams} streams: {seconds(push, 15000 // streams) * 1e3:.3f} ms")


if __name__ == "__main__":
    main()
