"""How many of the simulator's machines zone mining finds, and what a day of tracks costs.

python -m benchmarks.zone_mining [--scenes 40] [--minutes 60] [--json]
python -m benchmarks.zone_mining --day
"""

import json
import platform
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from scipy.optimize import linear_sum_assignment

from benchmarks.recordings import repeated
from geovis_edge.data.zone import Zone
from geovis_edge.formats.tracks_jsonl import read_tracks_jsonl, write_tracks
from geovis_edge.simulation.lobby import simulate_lobby
from geovis_edge.tracking.boxes import overlaps
from geovis_edge.zones import mine_zones

# The miner's constants were chosen on seeds below this.
FIRST_SEED = 1000
LEAST_OVERLAP = 0.25


def matches(truth: list[Zone], mined: list[Zone]) -> list[float]:
    """The intersection over union of each machine that has a mined zone of its own."""
    a, b = (np.reshape([zone.box for zone in zones], (-1, 4)) for zones in (truth, mined))
    table = overlaps(a, b)
    table[table < LEAST_OVERLAP] = 0
    return [float(iou) for iou in table[linear_sum_assignment(-table)] if iou]


def accuracy(seeds: range, minutes: float) -> dict[str, float]:
    machines, mined = 0, 0
    found: list[float] = []
    for seed in seeds:
        clip = simulate_lobby(seed, minutes * 60).clip
        zones = mine_zones(clip.tracks).zones
        matched = matches(clip.zones, zones)
        machines, mined, found = machines + len(clip.zones), mined + len(zones), found + matched
        print(
            f"seed {seed}: {len(matched)} of {len(clip.zones)}, {len(zones) - len(matched)} false",
            file=sys.stderr,
        )
    return {
        "scenes": len(seeds),
        "machines": machines,
        "found_percent": 100 * len(found) / machines,
        "false_zones_per_scene": (mined - len(found)) / len(seeds),
        "median_iou": float(np.median(found)),
    }


def write_day(path: Path, seed: int) -> int:
    """Write one hour at 15 fps 24 times over, and return the number of skeletons."""
    hour = simulate_lobby(seed, 3600, machines=3).clip.tracks
    write_tracks(repeated(hour, 3600, 24), path)
    return 24 * sum(len(chunk.people.ids) for chunk in hour.chunks())


def mine_file(path: Path) -> dict[str, float]:
    tracks, start = read_tracks_jsonl(path), time.process_time()
    zones = mine_zones(tracks).zones
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
    return {"zones": len(zones), "cpu_seconds": seconds, "peak_megabytes": megabytes}


def cost_of_a_day(seed: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "day.jsonl"
        # A process for each step, so that the simulator's memory is not counted.
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            skeletons = process.submit(write_day, path, seed).result()
        return {"skeletons": skeletons, "file_megabytes": path.stat().st_size / 1e6} | mine_file(
            path
        )


def main(
    scenes: Annotated[int, typer.Option(min=1)] = 40,
    minutes: Annotated[float, typer.Option(help="Of tracks for each scene.")] = 60,
    seed: Annotated[int, typer.Option(help="Of the first scene.")] = FIRST_SEED,
    day: Annotated[bool, typer.Option("--day", help="Time a day's file instead.")] = False,
    as_json: Annotated[bool, typer.Option("--json")] = False,
) -> None:
    result = cost_of_a_day(seed) if day else accuracy(range(seed, seed + scenes), minutes)
    if as_json:
        print(json.dumps(result))
        return
    print(f"Simulated lobbies; {platform.machine()}, one core")
    for name, value in result.items():
        print(f"{name.replace('_', ' '):24}{round(value, 2):,}")


if __name__ == "__main__":
    typer.run(main)
