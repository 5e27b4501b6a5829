"""`lobby` on real skeletons that it was not trained on, and on each half of each set.

python -m benchmarks.fixed_machines.real_skeletons DATA [--model lobby] [--fps 2]

Settings were chosen on the half "tuning".
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, groupby
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

import geovis_edge as gv
from benchmarks.fixed_machines.real_people import uw_iom_using, with_untouched_zones
from benchmarks.fixed_machines.rows import Rows, rows_of, tracks_of
from geovis_edge.evaluation.sampling import labels_at
from geovis_edge.formats.tracks import read_tracks
from geovis_edge.formats.zones import read_zones

HALVES = ("tuning", "test")
Label = Callable[[gv.Clip], gv.Timeline]
Labelled = Sequence[tuple[gv.Clip, gv.Timeline]]


def real_sets(data: Path) -> dict[str, dict[str, list[gv.Clip]]]:
    """The clips of each set, by half. A set's group `test` is the second half."""
    shops = [
        gv.Clip(file.stem, HALVES[number % 2], read_tracks(file), gv.Timeline([]), [])
        for number, file in enumerate(sorted((data / "poselift_more").glob("*.jsonl")))
    ]
    sets = {name: gv.read_dataset(data / name).clips for name in ("urfall", "utkinect")}
    sets |= {"uw_iom": uw_iom_using(data), "poselift_more": shops}
    rng = np.random.default_rng(0)
    sets["uw_iom with untouched zones"] = [with_untouched_zones(c, rng) for c in sets["uw_iom"]]
    return {
        name: {h: [c for c in clips if (c.group == "test") == (h == "test")] for h in HALVES}
        for name, clips in sets.items()
    }


def shared_seconds(row: gv.Segment, found: gv.Timeline, label: str) -> float:
    """For how much of `row` a timeline has `label`."""
    spans = (s for s in found if s.label == label)
    return sum(max(min(s.end or 0, row.end or 0) - max(s.start, row.start), 0) for s in spans)


def share_of_time(clips: Labelled, truths: Sequence[str], label: str) -> str:
    rows = [(row, found) for clip, found in clips for row in clip.labels if row.label in truths]
    shared = sum(shared_seconds(row, found, label) for row, found in rows)
    return f"{shared / _seconds(row for row, _ in rows):.1%}"


def rows_with(clips: Labelled, truth: str, label: str) -> str:
    rows = [(row, found) for clip, found in clips for row in clip.labels if row.label == truth]
    return f"{sum(shared_seconds(row, found, label) > 0 for row, found in rows)} of {len(rows)}"


def clips_with_lying(clips: Labelled, least: float) -> str:
    """Of the clips that show at least so many seconds of it."""
    shown = [f for c, f in clips if _seconds(s for s in c.labels if s.label == "lying") >= least]
    return f"{sum(any(s.label == 'lying' for s in found) for found in shown)} of {len(shown)}"


def false_lying(clips: Labelled) -> str:
    lengths = [_seconds([s]) for _, found in clips for s in found if s.label == "lying"]
    return f"{sum(length >= 1 for length in lengths)} ({len(lengths)})"


def balanced_accuracy(clips: Labelled) -> str:
    """Of `using`, over the labelled frames. A frame without a prediction is wrong."""
    names = ("using", *{s.label for c, f in clips for s in (*c.labels, *f)} - {"using"})
    truth, said = np.hstack(
        [
            [labels_at(list(t), rows_of(clip.tracks).times, names)[0] for t in (clip.labels, found)]
            for clip, found in clips
        ]
    )
    hits, passes = np.mean(said[truth == 0] == 0), np.mean(said[truth > 0] > 0)
    return f"{(hits + passes) / 2:.1%} ({hits:.0%}, {passes:.0%})"


FALSE_LYING = "`lying` segments of 1 s or more (of any length)"
MEASURES: list[tuple[str, str, Callable[[Labelled], str]]] = [
    ("urfall", "`lying` time found", lambda c: share_of_time(c, ["lying"], "lying")),
    (
        "urfall",
        "clips with `lying`, of those that show 0.5 s",
        lambda c: clips_with_lying(c, 0.499),
    ),
    ("urfall", "clips with `lying`, of all", lambda c: clips_with_lying(c, 0)),
    (
        "utkinect",
        "`walk` and `carry` called `walking`",
        lambda c: share_of_time(c, ["walk", "carry"], "walking"),
    ),
    ("utkinect", "`sitDown` rows with `sitting`", lambda c: rows_with(c, "sitDown", "sitting")),
    ("utkinect", "`pickUp` rows with `bending`", lambda c: rows_with(c, "pickUp", "bending")),
    ("utkinect", FALSE_LYING, false_lying),
    ("uw_iom", "balanced accuracy of `using` (of it, of the rest)", balanced_accuracy),
    ("uw_iom", FALSE_LYING, false_lying),
    ("uw_iom with untouched zones", "`using`", lambda c: _using([s for _, f in c for s in f])),
    ("poselift_more", FALSE_LYING, false_lying),
]


def measure(
    label: Label, sets: dict[str, dict[str, list[gv.Clip]]], halves: Sequence[str] = HALVES
) -> dict[str, list[str]]:
    """Each measure on each half, and then on all of them."""
    found = {
        name: [[(clip, label(clip)) for clip in clips[half]] for half in halves]
        for name, clips in sets.items()
    }
    return {
        f"{name}, {title}": [score(part) for part in (*found[name], [*chain(*found[name])])]
        for name, title, score in MEASURES
    }


def at_the_table(recognizer: gv.Recognizer, data: Path) -> dict[str, str]:
    """Six visitors with their backs to the camera, and one of their uses repeated."""
    zones = read_zones(data / "faults" / "table.json")
    tracks = read_tracks(data / "faults" / "visitors.jsonl")
    visitors = recognizer.recognize(tracks, zones)
    rows = sorted(visitors, key=lambda row: (str(row.id), row.start))
    stays = [[s for s in own if s.label != "walking"] for _, own in groupby(rows, lambda s: s.id)]
    stays = [stay for stay in stays if _seconds(stay) > 3]
    events = gv.Events.of(recognizer, tracks.skeleton, tracks.size, zones).in_timeline(
        visitors, tracks
    )
    shares = [
        max((min(e.end or 0, end) - max(e.start, start) for e in events), default=0) / (end - start)
        for start, end in ((stay[0].start, stay[-1].end or 0) for stay in stays)
    ]
    once = read_tracks(data / "faults" / "long_use.jsonl")
    return {
        "visitors, events and their shares of the stays": (
            f"{len(events)}: {', '.join(f'{max(share, 0):.0%}' for share in shares)}"
        ),
        "long_use, `using`": _using(recognizer.recognize(once, zones)),
        "the same for an hour": _using(recognizer.recognize(_for_an_hour(once), zones)),
    }


def at_rate(tracks: gv.Tracks, fps: float) -> gv.Tracks:
    """Only the first frame of each `1 / fps` seconds."""
    frames = np.concatenate([chunk.times for chunk in tracks.chunks()])
    frames = frames[np.unique(np.floor(frames * fps + 1e-3), return_index=True)[1]]
    times, ids, keypoints = rows_of(tracks)
    kept = np.isin(times, frames)
    return tracks_of(
        Rows(times[kept], ids[kept], keypoints[kept]), frames, tracks.skeleton, tracks.size
    )


def _for_an_hour(tracks: gv.Tracks) -> gv.Tracks:
    """The second half, in which nobody walks, again and again."""
    times, ids, keypoints = rows_of(tracks)
    step, half = float(np.median(np.diff(times))), len(times) // 2
    rows = np.append(np.arange(half), np.resize(np.arange(half, len(times)), round(3600 / step)))
    times = np.arange(len(rows), dtype=np.float64) * step
    return tracks_of(Rows(times, ids[rows], keypoints[rows]), times, tracks.skeleton, tracks.size)


def _using(found: Iterable[gv.Segment]) -> str:
    """Its share of the time in which nobody walks."""
    rows = [row for row in found if row.label != "walking"]
    return f"{_seconds(s for s in rows if s.label == 'using') / _seconds(rows):.1%}"


def _seconds(rows: Iterable[gv.Segment]) -> float:
    return sum((row.end or 0) - row.start for row in rows)


def main(
    data: Path,
    model: str = "lobby",
    fps: Annotated[float | None, typer.Option(help="Drop frames to this rate.")] = None,
) -> None:
    recognizer = gv.Recognizer(model)

    def label(clip: gv.Clip) -> gv.Timeline:
        return recognizer.recognize(at_rate(clip.tracks, fps) if fps else clip.tracks, clip.zones)

    print(f"| Measure | {' | '.join(HALVES)} | both |\n|---|---|---|---|")
    for name, scores in measure(label, real_sets(data)).items():
        print(f"| {name} | {' | '.join(scores)} |")
    for name, score in at_the_table(recognizer, data).items():
        print(f"| {name} | | | {score} |")


if __name__ == "__main__":
    typer.run(main)
