"""Times video input against the same networks run on every frame, and watches its memory.

python -m benchmarks.video speed clip.mp4 [--threads 1] [--no-objects]
python -m benchmarks.video memory clip.mp4 [--minutes 60]
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import av
import numpy as np
import psutil
import typer

from geovis_edge.formats.tracks_jsonl import write_tracks
from geovis_edge.tracking.boxes import extents, overlaps
from geovis_edge.tracking.tracker import skeleton_boxes, visible_joints
from geovis_edge.video import VideoTracks, read_video
from geovis_edge.video.models.store import model_file
from geovis_edge.video.network import gpu_providers

app = typer.Typer(add_completion=False, help=__doc__)


@app.command()
def speed(
    video: Path,
    threads: int | None = None,
    objects: bool = True,
    rate: float = 10,
    plain: Annotated[bool, typer.Option(help="Also run every frame, and compare.")] = True,
    save: Annotated[Path | None, typer.Option(help="A folder for the tracks.")] = None,
) -> None:
    """Times include loading the networks, but not their first download."""
    for network in ("blazepose", "detr" if gpu_providers() else "detr-int8"):
        model_file(network)
    runs = []
    for name in ("scheduled", "plain") if plain else ("scheduled",):
        wall, cpu = time.perf_counter(), time.process_time()
        tracks = read_video(
            video, rate=rate, objects=objects, threads=threads, every_frame=name == "plain"
        )
        len(tracks)
        print(
            f"{name}: {time.perf_counter() - wall:.1f} s, {time.process_time() - cpu:.1f} s of CPU,"
            f" {tracks.status.detector_runs} detector runs. {tracks.status.summary()}",
            flush=True,
        )
        runs.append(tracks)
        if save:
            write_tracks(tracks, save / f"{video.stem}.{name}.jsonl")
    if plain:
        compare(*runs)


def compare(scheduled: VideoTracks, plain: VideoTracks) -> None:
    counts, errors = np.zeros(3, int), []
    for frames in zip(scheduled, plain, strict=True):
        ours, theirs = (np.asarray(frame.keypoints) for frame in frames)
        boxes = skeleton_boxes(theirs)
        pairs = np.argwhere(overlaps(skeleton_boxes(ours), boxes) > 0.5)
        counts += len(ours), len(theirs), len(pairs)
        for i, j in pairs:
            both = visible_joints(ours[i]) & visible_joints(theirs[j])
            errors += list(np.hypot(*(ours[i] - theirs[j])[both, :2].T) / extents(boxes[j]).max())
    print("skeletons: {} scheduled, {} plain, {} in both".format(*counts))
    if errors:
        median, high = 100 * np.quantile(errors, [0.5, 0.95])
        print(f"joint distance in body heights: median {median:.1f}%, p95 {high:.1f}%")


@app.command()
def memory(video: Path, minutes: float = 60, threads: int | None = None) -> None:
    """Repeats the video, without encoding it anew, and prints resident memory as it goes."""
    with TemporaryDirectory() as folder:
        long = Path(folder) / "long.mp4"
        repeat(video, long, 60 * minutes)
        tracks, due = read_video(long, threads=threads), 5 * minutes
        for frame in tracks:
            if frame.time >= due:
                resident = psutil.Process().memory_info().rss / 2**20
                print(f"{frame.time / 60:4.0f} min: {resident:.1f} MiB", flush=True)
                due += 5 * minutes
        print(tracks.status.summary())


def repeat(video: Path, output: Path, seconds: float) -> None:
    with av.open(output, "w") as target:
        copy, offset = None, 0
        while True:
            with av.open(video) as source:
                stream = source.streams.video[0]
                copy = copy or target.add_stream_from_template(stream)
                for packet in source.demux(stream):
                    if packet.dts is not None and packet.pts is not None:
                        packet.pts, packet.dts = packet.pts + offset, packet.dts + offset
                        packet.stream = copy
                        target.mux(packet)
                if not stream.duration or not stream.time_base:
                    raise typer.BadParameter(f"{video} does not state its length.")
                offset += stream.duration
                if offset * stream.time_base >= seconds:
                    return


if __name__ == "__main__":
    app()
