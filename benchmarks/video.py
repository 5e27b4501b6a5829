"""Video input: its cost in CPU seconds on one thread, without loading, and whom it keeps.

python -m benchmarks.video crowds DATA [--released PYTHON]
python -m benchmarks.video falls DATA
python -m benchmarks.video joints DATA
python -m benchmarks.video full-hd DATA
python -m benchmarks.video cameras DATA [--count 6]
python -m benchmarks.video memory clip.mp4 [--minutes 60]
"""

import json
import subprocess
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import av
import numpy as np
import psutil
import typer
from PIL import Image

import geovis_edge as gv
from benchmarks.identity_scores import read_truth, score
from benchmarks.made_cameras import made_video, served
from geovis_edge.tracking.boxes import extents, overlaps
from geovis_edge.tracking.tracker import skeleton_boxes, visible_joints
from geovis_edge.video import Networks, read_video
from geovis_edge.video.pictures import Picture
from geovis_edge.video.poses import Place

TUNED_ON = "PETS09-S2L1", 57.0  # no rule was chosen on this clip after this time
RELEASED = """
import sys, time, geovis_edge as gv
tracks = gv.read_video(sys.argv[1], objects=False, threads=1)
began = time.process_time()
len(tracks)
print(time.process_time() - began)
"""

app = typer.Typer(add_completion=False, help=__doc__)
networks = Networks(threads=1)


def timed(works: dict[str, Callable[[], Any]], rounds: int) -> dict[str, tuple[float, Any]]:
    """Each one's median CPU seconds and its result, from interleaved runs."""
    seconds: dict[str, list[float]] = {name: [] for name in works}
    results = {}
    for _ in range(rounds):
        for name, work in works.items():
            began = time.process_time()
            results[name] = work()
            seconds[name].append(time.process_time() - began)
    return {name: (median(seconds[name]), results[name]) for name in works}


def frames_of(video: Path, **options: Any) -> list[gv.Frame]:
    return list(iter(read_video(video, networks=networks, **{"objects": False, **options})))


@app.command()
def crowds(
    data: Path,
    rounds: int = 3,
    released: Annotated[
        Path | None, typer.Option(help="A Python that has an earlier release.")
    ] = None,
) -> None:
    """Beside the plain pipeline, at 10 frames a second, with MOT's measures."""
    from benchmarks.plain_video import PlainPipeline

    plain = PlainPipeline()
    for video in sorted((data / "crowds").glob("*.mp4")):
        with av.open(video) as container:
            fps = float(container.streams.video[0].guessed_rate or 0)
        truth, every_frame = read_truth(video), frames_of(video, every_frame=True)
        works: dict[str, Callable[..., Any]] = {
            "ours": lambda video=video: frames_of(video),
            "plain": lambda video=video: list(plain.frames(video, 10)),
        }
        runs = timed(works, rounds)
        ours = runs["ours"][0]
        print(video.stem)
        for name, (seconds, frames) in runs.items():
            print(f"  {name}: {seconds:.2f} s ({seconds / ours:.1f}x), {score(frames, truth, fps)}")
            if video.stem == TUNED_ON[0]:
                print(
                    "    untouched half:",
                    score([f for f in frames if f.time >= TUNED_ON[1]], truth, fps),
                )
        if released:
            command = [str(released), "-c", RELEASED, str(video.resolve())]
            seconds = float(subprocess.check_output(command))
            print(f"  released: {seconds:.2f} s ({seconds / ours:.1f}x)")
        print("  every frame:", score(every_frame, truth, fps))
        compare(runs["ours"][1], every_frame)


def compare(scheduled: Iterable[gv.Frame], every_frame: Iterable[gv.Frame]) -> None:
    counts, errors = np.zeros(3, int), []
    for frames in zip(scheduled, every_frame, strict=True):
        ours, theirs = (np.asarray(frame.keypoints) for frame in frames)
        boxes = skeleton_boxes(theirs)
        fits = overlaps(skeleton_boxes(ours), boxes)
        pairs = [(i, row.argmax()) for i, row in enumerate(fits) if (row > 0.5).any()]
        counts += len(ours), len(theirs), len(pairs)
        for i, j in pairs:
            both = visible_joints(ours[i]) & visible_joints(theirs[j])
            errors += list(np.hypot(*(ours[i] - theirs[j])[both, :2].T) / extents(boxes[j]).max())
    middle, high = 100 * np.quantile(errors, [0.5, 0.95])
    print("  skeletons: {} ours, {} on every frame, {} in both".format(*counts))
    print(f"  their joints differ by {middle:.1f}% of the body at the median, {high:.1f}% at p95")


@app.command()
def falls(data: Path, rate: float = 10) -> None:
    """Each clip's ids, and how much of it and of its last second has five joints or more."""
    for video in sorted((data / "falls").glob("*.mp4")):
        frames = frames_of(video, rate=rate)
        ids = {person for frame in frames for person in np.asarray(frame.person_ids)}
        held = np.array([visible_joints(np.asarray(f.keypoints)).sum() >= 5 for f in frames])
        last = held[[frame.time > frames[-1].time - 1 for frame in frames]]
        print(f"{video.stem}: {len(ids)} id, {held.mean():.0%}, last second {last.mean():.0%}")


@app.command()
def joints(data: Path, pose: list[str] = ["movenet", "blazepose"]) -> None:  # noqa: B006
    """The share of joints within a tenth of the true box's longer side, on photographs."""
    truth = json.loads((data / "stills" / "val.json").read_text())
    files = {image["id"]: data / "stills" / "val" / image["file_name"] for image in truth["images"]}
    for name in pose:
        network: Any = networks.stages(None, name).pose
        hits, marked = np.zeros((2, 17))
        for person in (each for each in truth["annotations"] if each["num_keypoints"]):
            left, top, width, height = person["bbox"]
            box, true = (
                np.array([left, top, left + width, top + height]),
                np.reshape(person["keypoints"], (17, 3)),
            )
            picture = Picture.of(Image.open(files[person["image_id"]]).convert("RGB"))
            marked += true[:, 2] > 0
            if found := network(picture, [Place(box)], box[None])[0]:
                errors = np.hypot(*(found.keypoints[:17, :2] - true[:, :2]).T)
                hits += (true[:, 2] > 0) & (errors < 0.1 * max(width, height))
        print(
            f"{name}: {hits.sum() / marked.sum():.0%} of {marked.sum():.0f} joints,"
            f" {hits[9:11].sum() / marked[9:11].sum():.0%} of {marked[9:11].sum():.0f} wrists"
        )


@app.command()
def full_hd(
    data: Path, rounds: int = 3, rate: float | None = None, keep: Path | None = None
) -> None:
    """1080p H.264 at 25 frames a second through `lobby`, beside decoding alone."""
    lobby = gv.Recognizer("lobby")
    with TemporaryDirectory() as folder:
        for name, people in {"three people": 3, "empty": 0}.items():
            video = made_video(data, keep or Path(folder), people)

            def recognize(video: Path = video) -> str:
                tracks = read_video(
                    video, rate=rate or lobby.card.rate, objects=False, networks=networks
                )
                lobby.recognize(tracks)
                return tracks.status.summary()

            def decode(video: Path = video) -> float:
                with av.open(video) as container:
                    container.streams.video[0].codec_context.thread_count = 1
                    return sum(1 for _ in container.decode(video=0)) / 25

            recognize()
            (ours, found), (alone, seconds) = timed(
                {"ours": recognize, "decode": decode}, rounds
            ).values()
            print(
                f"{name}: {ours / seconds:.1%} of a core, decoding alone {alone / seconds:.1%}:"
                f" {ours / alone:.2f}x. {found}"
            )


@app.command()
def cameras(data: Path, count: int = 6, seconds: float = 30, keep: Path | None = None) -> None:
    """Live 1080p cameras with three people each, which share one thread for their networks."""
    lobby = gv.Recognizer("lobby")
    with TemporaryDirectory() as folder, served(made_video(data, keep or Path(folder), 3)) as url:
        options: dict[str, Any] = {"rate": lobby.card.rate, "objects": False, "networks": networks}

        def watch(_: int) -> float:
            tracks = read_video(url, **options)
            stream, end = lobby.stream(tracks.skeleton, tracks.size), time.monotonic() + seconds
            for frame in takewhile(lambda _: time.monotonic() < end, iter(tracks)):
                stream.push(frame)
                resident.append(psutil.Process().memory_info().rss)
            return tracks.status.slowdown

        resident: list[int] = []
        began = time.process_time()
        with ThreadPoolExecutor(count) as pool:
            slowdowns = list(pool.map(watch, range(count)))
    print(
        f"{(time.process_time() - began) / seconds:.0%} of a core, {max(resident) / 1e6:.0f} MB."
        f" Slowed by {', '.join(f'{each:.2f}' for each in slowdowns)}."
    )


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
