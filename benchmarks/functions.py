"""The CPU time of each public function, on a recording and on one of ten times its length.

python -m benchmarks.functions [--minutes 1] [--only read]
"""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

import geovis_edge as gv
from benchmarks.recordings import RATE, Recordings
from geovis_edge.evaluation import score_clips
from geovis_edge.plots.figure import save_figure
from geovis_edge.plots.timeline import plot_timeline
from geovis_edge.plots.zones import plot_zones
from geovis_edge.tracking.naming import name_people

Work = Callable[[], object]
REPEAT_SECONDS = 0.5


def recording(r: Recordings) -> Work:
    frames, path = list(r.table.tracks), r.folder / "recorded.jsonl"

    def work() -> None:
        path.unlink(missing_ok=True)
        with gv.TrackWriter(path, r.table.tracks.skeleton, r.table.tracks.size) as writer:
            for frame in frames:
                writer.write(frame)

    return work


def live_events(r: Recordings) -> Work:
    tracks = r.lobby.tracks
    stream = gv.Recognizer("lobby").stream(tracks.skeleton, tracks.size, r.lobby.zones)
    updates = [stream.push(frame) for frame in tracks]
    return lambda: list(map(gv.Events().push, updates))


def reading_elan(r: Recordings) -> Work:
    gv.write_timeline(r.table.labels, r.folder / "labels.eaf")
    return partial(gv.read_timeline, r.folder / "labels.eaf")


def drawing_zones(r: Recordings) -> Work:
    mining, path = gv.mine_zones(r.lobby.tracks), r.folder / "out.png"
    draw = partial(plot_zones, mining.zones, mining.size, mining.places, mining.weights)
    return lambda: save_figure(draw(), path)


# Each makes its inputs, and returns the work to be timed.
FUNCTIONS: dict[str, Callable[[Recordings], Work]] = {
    "read_tracks": lambda r: partial(len, gv.read_tracks(r.table_file)),
    "read_tracks, AlphaPose without ids": lambda r: partial(
        gv.read_tracks, r.alphapose_file, fps=RATE, size=r.table.tracks.size
    ),
    "write_tracks": lambda r: partial(gv.write_tracks, r.table.tracks, r.folder / "out.jsonl"),
    "TrackWriter.write": recording,
    "Tracks.from_frames": lambda r: partial(
        gv.Tracks.from_frames, list(r.table.tracks), "coco17", r.table.tracks.size
    ),
    "name_people": lambda r: lambda: len(name_people(r.table.tracks, {"Anna": [1]})),
    "read_timeline": lambda r: partial(gv.read_timeline, r.timeline_file),
    "read_timeline, ELAN": reading_elan,
    "write_timeline": lambda r: partial(gv.write_timeline, r.table.labels, r.folder / "out.csv"),
    "write_timeline, ELAN": lambda r: partial(
        gv.write_timeline, r.table.labels, r.folder / "o.eaf"
    ),
    "recognize": lambda r: partial(gv.Recognizer().recognize, r.table.tracks),
    "label_segments": lambda r: partial(
        gv.Recognizer().label_segments, r.table.tracks, r.table.labels
    ),
    "classify_windows": lambda r: partial(
        gv.Recognizer("lobby").classify_windows, r.lobby.tracks, r.lobby.zones
    ),
    "Events.push": live_events,
    "Events.in_timeline": lambda r: partial(gv.Events("reaching").in_timeline, r.table.labels),
    "mine_zones": lambda r: partial(gv.mine_zones, r.lobby.tracks),
    "score_clips": lambda r: partial(score_clips, [r.table], lambda clip: clip.labels),
    "summarize": lambda r: partial(gv.summarize, r.table.labels),
    "plot_timeline": lambda r: (
        lambda: save_figure(plot_timeline(r.table.labels), r.folder / "out.png")
    ),
    "plot_zones": drawing_zones,
}


def milliseconds(work: Work) -> float:
    """The best of a few runs, or one long one."""
    seconds: list[float] = []
    while sum(seconds) < REPEAT_SECONDS and len(seconds) < 10:
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    return 1e3 * min(seconds)


def main(
    minutes: Annotated[int, typer.Option(min=1, help="Of the shorter recording.")] = 1,
    only: Annotated[str, typer.Option(help="The start of the rows' names.")] = "",
) -> None:
    counts = (minutes, 10 * minutes)
    print(f"| Milliseconds | {counts[0]} min | {counts[1]} min |\n|---|---|---|")
    with TemporaryDirectory() as folder:
        sizes = [Recordings(Path(folder, str(count)), count) for count in counts]
        for name, prepare in FUNCTIONS.items():
            if name.startswith(only):
                short, long = (milliseconds(prepare(size)) for size in sizes)
                print(f"| `{name}` | {short:,.1f} | {long:,.1f} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
