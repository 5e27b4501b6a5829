"""How fast tracks and timelines are read and written, in CPU time, on simulated scenes.

python -m benchmarks.files [--minutes 5]
"""

import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import typer

from geovis_edge.data.timeline import Segment
from geovis_edge.data.tracks import Tracks
from geovis_edge.formats.timeline import read_timeline, write_timeline
from geovis_edge.formats.tracks import read_tracks
from geovis_edge.formats.tracks_jsonl import TrackWriter, write_tracks
from geovis_edge.simulation.tabletop import simulate_tabletop

RATE = 30
SEGMENTS = 50_000


def report(what: str, count: int, work: Callable[[], object]) -> None:
    """Print the best rate of three runs."""
    seconds = []
    for _ in range(3):
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    print(f"{what:<44}{count / min(seconds):>10,.0f} a second")


def record(tracks: Tracks, path: Path) -> None:
    path.unlink(missing_ok=True)
    with TrackWriter(path, tracks.skeleton, tracks.size) as writer:
        for frame in tracks:
            writer.write(frame)


def main(minutes: float = 5) -> None:
    scene = simulate_tabletop(people=3, objects=5, duration=60 * minutes, rate=RATE).tracks
    frames = list(scene)
    for frame in frames:  # to a hundredth of a pixel, as pose tools write them
        frame.keypoints, frame.boxes = (
            np.round(np.asarray(v), 2) for v in (frame.keypoints, frame.boxes)
        )
    tracks = Tracks.from_frames(frames, scene.skeleton, scene.size)
    entries = [
        {"image_id": number, "keypoints": joints.ravel().tolist()}
        for number, frame in enumerate(frames)
        for joints in np.asarray(frame.keypoints)
    ]
    segments = [
        Segment("person", n % 9, n, n + 1, "reaching", "cup1", 0.9) for n in range(SEGMENTS)
    ]
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs, rows = (Path(folder, name) for name in ("a.jsonl", "a.json", "a.csv"))
        theirs.write_text(json.dumps(entries))
        report("frames: write_tracks", len(frames), lambda: write_tracks(tracks, ours))
        report("frames: TrackWriter", len(frames), lambda: record(tracks, ours))
        report("frames: read_tracks", len(frames), lambda: len(read_tracks(ours)))
        report(
            "frames: read_tracks, AlphaPose without ids",
            len(frames),
            lambda: len(read_tracks(theirs, fps=RATE, size=tracks.size)),
        )
        report("segments: write_timeline", SEGMENTS, lambda: write_timeline(segments, rows))
        report("segments: read_timeline", SEGMENTS, lambda: read_timeline(rows))


if __name__ == "__main__":
    typer.run(main)
