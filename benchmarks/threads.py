"""The whole `push` of a batch on several threads, against one.

python -m benchmarks.threads [--threads 2] [--model tabletop] [--streams 32]
"""

import numpy as np
import typer

import geovis_edge as gv
from benchmarks.models import model_named
from benchmarks.scenes import scenes_for, whole_push
from benchmarks.timing import interleaved

STREAMS = {"tabletop": [32, 512], "lobby": [32, 512], "paper": [32]}


def main(
    model: list[str] | None = None,
    streams: list[int] | None = None,
    threads: int = 2,
    seconds: float = 2.0,
) -> None:
    """A model is live: bundled, a file or "paper". It needs `threads` idle cores."""
    for name in model or STREAMS:
        loaded = model_named(name)
        for count in streams or STREAMS.get(name, [32]):
            clips = scenes_for(loaded, count)
            calls = {
                str(n): whole_push(gv.Recognizer(loaded.source, "cpu", n), clips)
                for n in (1, threads)
            }
            times = interleaved(calls, seconds)
            one, many = np.mean(times["1"]), np.mean(times[str(threads)])
            print(
                f"{name}, {count} streams: {one:.3f} ms on one thread, {many:.3f} ms on {threads}"
                f" (p99 {np.percentile(times[str(threads)], 99):.3f}): {one / many:.2f}x",
                flush=True,
            )


if __name__ == "__main__":
    typer.run(main)
