"""The `fall` rule on real falls, and on real recordings without any.

python -m benchmarks.falls DATA [--video]
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import median
from typing import Annotated, NamedTuple

import typer

import geovis_edge as gv
from geovis_edge.formats.table import Table

WITHIN_SECONDS = 3.0
WITHOUT_FALLS = ("poselift", "poselift_more", "utkinect", "uw_iom")


class Alert(NamedTuple):
    start: float
    raised: float
    """The time of the frame with which the stream told of it."""


def alerts(recognizer: gv.Recognizer, tracks: gv.Tracks) -> Iterator[Alert]:
    stream = recognizer.stream(tracks.skeleton, tracks.size)
    events, now = gv.Events.of(recognizer, tracks.skeleton, tracks.size), 0.0

    def told() -> list[Alert]:
        return [Alert(event.start, now) for event in events.started if event.rule == "fall"]

    for frame in tracks:
        now = frame.time
        events.push(stream.push(frame), frame)
        yield from told()
    events.push(stream.close())
    yield from told()
    events.close()
    yield from told()


def first(labels: Path, label: str) -> float | None:
    rows = Table.with_columns(labels, ("start", "label"))
    return min((float(row["start"]) for row in rows if row["label"] == label), default=None)


def report(title: str, clips: Iterable[tuple[str, float | None, list[Alert]]]) -> None:
    """Each clip has its name, the time of its fall if it has one, and its alerts."""
    falls, missed, false, delays = 0, [], [], []
    for name, time, found in clips:
        right = [a for a in found if time is not None and abs(a.start - time) <= WITHIN_SECONDS][:1]
        false += [f"{name} at {alert.start:.0f} s" for alert in found if alert not in right]
        if time is not None:
            falls += 1
            missed += [] if right else [name]
            delays += [alert.raised - time for alert in right]
    told = f"{median(delays):.1f}, {max(delays):.1f} s" if delays else ""
    print(
        f"| {title} | {falls - len(missed)} of {falls} | {told} | {len(false)} |",
        *missed,
        *false,
        sep="  ",
    )


def main(
    data: Path,
    video: Annotated[bool, typer.Option(help="Also the clips of falls/, from video.")] = False,
    model: str = "lobby",
) -> None:
    recognizer = gv.Recognizer(model)
    print("| Data | Falls found | Told after: median, most | False |\n|---|---|---|---|")
    groups = list(Table.with_columns(data / "urfall/clips.csv", ("clip", "group")))
    for title, is_test in [("urfall, for choosing", False), ("urfall, test", True)]:
        paths = [data / "urfall" / r["clip"] for r in groups if (r["group"] == "test") == is_test]
        report(
            title,
            (
                (
                    path.name,
                    first(path.with_suffix(".csv"), "lying"),
                    list(alerts(recognizer, gv.read_tracks(path.with_suffix(".jsonl")))),
                )
                for path in paths
            ),
        )
    for name in WITHOUT_FALLS:
        paths = sorted((data / name).glob("*.jsonl"))
        report(name, ((p.stem, None, list(alerts(recognizer, gv.read_tracks(p)))) for p in paths))
    if video:
        # These labels tell when a fall begins. The landing is later, so this is stricter.
        report(
            "falls, from video",
            (
                (
                    path.stem,
                    first(path.with_suffix(".csv"), "falling"),
                    list(alerts(recognizer, gv.read_video(path, objects=False, threads=1))),
                )
                for path in sorted((data / "falls").glob("*.mp4"))
            ),
        )


if __name__ == "__main__":
    typer.run(main)
