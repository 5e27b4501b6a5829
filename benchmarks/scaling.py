"""What ten times the frames, the people or the streams cost in time and in memory.

python -m benchmarks.scaling [--model tabletop]
"""

import multiprocessing
from collections.abc import Callable
from functools import partial

import numpy as np
import typer

import geovis_edge as gv
from benchmarks.memory import release_free_memory, resident_mb
from benchmarks.recordings import repeated
from benchmarks.scenes import scene_for, scenes_for, whole_push
from benchmarks.timing import Call, interleaved, pin_to_one_core
from geovis_edge.runtime.model_file import Model, read_model

SECONDS = 10
"""Of each scene."""

Start = Callable[[gv.Recognizer], Call]


def minutes(model: Model, count: int) -> Start:
    clip = scene_for(model, seconds=60)
    tracks = repeated(clip.tracks, 60, count)
    return lambda recognizer: partial(recognizer.recognize, tracks, clip.zones)


def people(model: Model, count: int) -> Start:
    return partial(whole_push, clips=[scene_for(model, SECONDS, people=count)])


def streams(model: Model, count: int) -> Start:
    return partial(whole_push, clips=scenes_for(model, count, SECONDS))


SIZES = {minutes: (1, 10, 100), people: (3, 30, 300), streams: (5, 50, 500)}


def added_memory(name: str, work: Callable[[Model, int], Start], size: int) -> float:
    """MB that a fresh process gains by the work, with the model and the input already loaded."""
    recognizer, start = gv.Recognizer(name), work(read_model(name), size)
    release_free_memory()
    before = resident_mb()
    call = start(recognizer)
    for _ in range(1 if work is minutes else 20):
        _held = call()
    return resident_mb() - before


def main(model: list[str] | None = None, seconds: float = 1.0) -> None:
    """A model is bundled or a file. An offline one has only its minutes."""
    pin_to_one_core()
    for name in model or ["tabletop", "tabletop-offline", "lobby"]:
        loaded, recognizer = read_model(name), gv.Recognizer(name)
        for work in [minutes] if loaded.card.decoding.offline else SIZES:
            calls = {str(size): work(loaded, size)(recognizer) for size in SIZES[work]}
            before = None
            for size, times in interleaved(calls, seconds).items():
                with multiprocessing.get_context("spawn").Pool(1) as fresh:
                    memory = fresh.apply(added_memory, (name, work, int(size)))
                mean = np.mean(times)
                growth = f" ({mean / before:.1f}x)" if before else ""
                print(f"{name}, {size} {work.__name__}: {mean:.3f} ms{growth}, {memory:.1f} MB")
                before = mean


if __name__ == "__main__":
    typer.run(main)
