"""`using` against the rest, on real people whom the model was not trained on.

python -m benchmarks.fixed_machines.using DATA [--model lobby]
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import typer

import geovis_edge as gv
from benchmarks.fixed_machines.real_people import MICROWAVE, SCORED_GROUPS, lobby_clips, path_of
from benchmarks.fixed_machines.variations import decoys
from geovis_edge.data.dataset import Clip
from geovis_edge.evaluation.sampling import labels_at
from geovis_edge.formats.tracks import read_tracks
from geovis_edge.simulation.lobby import LOBBY_CLASSES
from geovis_edge.zones import mine_zones

USING = LOBBY_CLASSES.index("using")
UNTOUCHED = 0.5
"""Torso lengths by which both hands always miss a zone that nobody touches."""


def balanced_accuracy(recognizer: gv.Recognizer, clips: Sequence[Clip]) -> str:
    """Over the labelled frames. A frame without a prediction is wrong."""
    pairs = []
    for clip in clips:
        times = path_of(clip, ["neck"])[0]
        found = recognizer.recognize(clip.tracks, clip.zones)
        pairs.append([labels_at(list(t), times, LOBBY_CLASSES)[0] for t in (clip.labels, found)])
    truth, said = np.concatenate(pairs, axis=1)
    hits = np.mean(said[truth == USING] == USING)
    others = said[(truth >= 0) & (truth != USING)]
    passes = np.mean((others >= 0) & (others != USING))
    return f"{50 * (hits + passes):.1f}% ({hits:.1%} of using, {passes:.1%} of the rest)"


def untouched_zones(recognizer: gv.Recognizer, clips: Sequence[Clip]) -> str:
    """Give each clip only zones near the person that the hands never reach."""
    rng, seconds, total, events, zones = np.random.default_rng(0), 0.0, 0.0, 0, 0
    for clip in clips:
        untouched = decoys(clip, 4, rng, UNTOUCHED)
        timeline = recognizer.recognize(clip.tracks, untouched)
        seconds += _seconds(row for row in timeline if row.label == "using")
        total += _seconds(timeline)
        events += len(gv.Events().in_timeline(timeline))
        zones += len(untouched)
    return f"{seconds:.1f} s of using in {total:.0f} s, and {events} events, for {zones} zones"


def measure(
    recognizer: gv.Recognizer, clips: Sequence[Clip], groups: Sequence[str] = SCORED_GROUPS
) -> dict[str, str]:
    """Scores on those of `lobby_clips` that are in `groups`."""
    clips = [clip for clip in clips if clip.group in groups]
    microwave = [clip for clip in clips if any(zone.name == MICROWAVE for zone in clip.zones)]
    shelves = [clip for clip in clips if len(clip.zones) > 1]
    return {
        "UW-IOM, balanced accuracy of using": balanced_accuracy(recognizer, shelves),
        "CAD-120 microwave, balanced accuracy of using": balanced_accuracy(recognizer, microwave),
        "Zones that nobody touches, in both": untouched_zones(recognizer, clips),
    }


def shops(recognizer: gv.Recognizer, data: Path) -> dict[str, str]:
    """What the model says of PoseLift's cameras with mined zones. There are no labels."""
    seen = {}
    files = sorted((data / "poselift").glob("*.jsonl"))
    for camera in sorted({file.name.split("-")[0] for file in files}):
        recordings = [read_tracks(file) for file in files if file.name.startswith(f"{camera}-")]
        zones = mine_zones(*recordings).zones
        timelines = [recognizer.recognize(tracks, zones) for tracks in recordings]
        rows = [row for timeline in timelines for row in timeline]
        shares = (
            f"{label} {_seconds(row for row in rows if row.label == label) / _seconds(rows):.0%}"
            for label in LOBBY_CLASSES
        )
        visits = [event.duration or 0 for t in timelines for event in gv.Events().in_timeline(t)]
        seen[f"PoseLift {camera}, unlabelled"] = (
            f"{len(zones)} mined zones; {', '.join(shares)} of {_seconds(rows) / 60:.0f}"
            f" person-minutes; {len(visits)} events, the longest {max(visits, default=0):.0f} s"
        )
    return seen


def _seconds(rows: Iterable[gv.Segment]) -> float:
    return sum((row.end or 0) - row.start for row in rows)


def main(data: Path, model: str = "lobby") -> None:
    recognizer = gv.Recognizer(model)
    for name, score in (measure(recognizer, lobby_clips(data)) | shops(recognizer, data)).items():
        print(f"{name}: {score}")


if __name__ == "__main__":
    typer.run(main)
