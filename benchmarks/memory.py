"""Resident memory of one stream over a million frames, whose ids never stop changing.

python -m benchmarks.memory [--frames 1000000]
"""

import argparse
import ctypes
import resource
from pathlib import Path

import geovis_edge as gv
from geovis_edge.simulation.tabletop import simulate_tabletop

FRAMES_WITH_ONE_ID = 100


def resident_mb() -> float:
    """Now, on Linux."""
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def release_free_memory() -> None:
    """Give back what glibc holds for reuse, which would hide what comes next."""
    ctypes.CDLL(None).malloc_trim(0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=1_000_000)
    total = parser.parse_args().frames
    tracks = simulate_tabletop(people=3, objects=5, duration=FRAMES_WITH_ONE_ID / 10).tracks
    frames = list(tracks)
    stream = gv.Recognizer().stream(tracks.skeleton, tracks.size)
    for step in range(total):
        first, frame = 10 * (step // len(frames)), frames[step % len(frames)]
        people, objects = range(first, first + 3), range(first + 3, first + 8)
        stream.push(gv.Frame(step / 10, frame.keypoints, people, frame.boxes, objects))
        if (step + 1) % max(total // 10, 1) == 0:
            print(f"{step + 1:>9,} frames  {resident_mb():.1f} MB", flush=True)


if __name__ == "__main__":
    main()
