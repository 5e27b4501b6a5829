"""Label an archive on a Ray cluster, one recording a task. Run it again to do only what is left.

python examples/ray_archive.py ARCHIVE TIMELINES [--model tabletop-offline]

It joins the cluster at $RAY_ADDRESS, or starts one on this machine. Each node needs geovis-edge,
and must see ARCHIVE under the same path. The model travels inside the Recognizer.
"""

import os
import sys
from pathlib import Path

import ray
import typer

import geovis_edge as gv


@ray.remote
def label(recognizer: gv.Recognizer, tracks: Path) -> gv.Timeline:
    return recognizer.recognize(tracks)


def main(archive: Path, timelines: Path, model: str = "tabletop-offline") -> None:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    ray.init(include_dashboard=False)
    recognizer = ray.put(gv.Recognizer(model))
    timelines.mkdir(exist_ok=True)
    tasks = {
        output: label.remote(recognizer, tracks.absolute())
        for tracks in sorted(archive.glob("*.jsonl"))
        if not (output := timelines / f"{tracks.stem}.csv").exists()
    }
    refused = False
    for output in list(tasks):
        try:
            gv.write_timeline(ray.get(tasks.pop(output)), output)
        except gv.InputError as error:
            print(error, file=sys.stderr)
            refused = True
    sys.exit(refused)


if __name__ == "__main__":
    typer.run(main)
