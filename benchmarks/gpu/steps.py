"""Milliseconds a step on the CUDA back end, beside PyTorch with CUDA graphs.

python -m benchmarks.gpu.steps [--model tabletop] [--streams 1] [--compiled] [--json]
"""

import tempfile
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
import typer
from rich.console import Console

import geovis_edge as gv
from benchmarks.gpu.pytorch_graph import graph_step
from benchmarks.paper_model import paper_model
from benchmarks.scenes import network_traffic, scenes_for, whole_push
from benchmarks.timing import Call, OwnTime, interleaved
from geovis_edge import _engine
from geovis_edge.cli.tables import print_json, print_line, print_table
from geovis_edge.runtime.backends import cuda
from geovis_edge.runtime.model_file import Arrays, Model, read_model

SCENE_SECONDS = 2
PEER_TOLERANCES = {"float32": 1e-3, "float16": 0.3}


class Case(msgspec.Struct):
    model: str
    streams: int
    precision: str
    step_ms: float
    """Upload, network and download, as they run within a push."""
    step_p99_ms: float
    push_ms: float
    """The step, with the Frames, the features, the decoding and reading each person's label."""
    push_p99_ms: float
    peers_ms: dict[str, float]
    """The same work as `step_ms`."""
    speedup: float


def our_calls(model: Model, precision: str, clips: list[gv.Clip]) -> dict[str, Call]:
    """A whole push, and one of which only the network's step counts."""
    card = model.card
    watch = cuda.load().Stopwatch(cuda.network(model, precision, 1))
    recognizer = gv.Recognizer(model.source, "cuda", precision=precision)
    recognizer._engine = _engine.Engine(card.features, card.decoding, watch, 1)
    push = whole_push(recognizer, clips)
    for _ in range(20):
        push()

    def step() -> OwnTime:
        watch.lap()
        push()
        return OwnTime(watch.lap())

    return {"step": step, "push": push}


def repeated(inputs: Arrays, times: int) -> Arrays:
    """One live step's inputs, for that many times the streams."""
    people, objects = (len(inputs[f"{kind}_keypoints"]) for kind in ("person", "object"))
    tiled = {name: np.concatenate([array] * times) for name, array in inputs.items()}
    links, copies = inputs["links"], np.arange(times)[:, None, None]
    moved = links + np.where(
        links < people, copies * people, (times - 1) * people + copies * objects
    )
    rows = np.arange(times * (people + objects), dtype=np.int32)

    def people_first(values: np.ndarray) -> np.ndarray:
        return np.concatenate([*values[:, :people], *values[:, people:]])

    return tiled | {
        "links": people_first(np.where(links < 0, -1, moved)).astype(np.int32),
        "state": people_first(np.stack([inputs["state"]] * times)),
        "tracks": rows[None],
        "places": rows,
    }


def measure(model: Model, streams: int, precision: str, seconds: float, compiled: bool) -> Case:
    """Time one model at one size."""
    clips = scenes_for(model, streams, SCENE_SECONDS)
    one, scores, _ = network_traffic(model, clips[:1])
    calls = our_calls(model, precision, clips)
    for compiles in sorted({False, compiled}):
        name = "PyTorch, compiled" if compiles else "PyTorch"
        calls[name], got = graph_step(model, repeated(one, streams), precision, compiles)
        error = np.abs(got[: streams * scores.size].reshape(streams, -1) - scores.ravel())
        assert np.median(error) < PEER_TOLERANCES[precision], f"{name} gives other scores"
    times = interleaved(calls, seconds)
    ours = times.pop("step"), times.pop("push")
    peers = {name: float(np.mean(ms)) for name, ms in times.items()}
    step, push = ((float(np.mean(ms)), float(np.percentile(ms, 99))) for ms in ours)
    name = Path(model.source).stem
    return Case(name, streams, precision, *step, *push, peers, min(peers.values()) / step[0])


def main(
    model: Annotated[list[str] | None, typer.Option(help="Live models, or `paper`.")] = None,
    streams: list[int] | None = None,
    precision: list[str] | None = None,
    seconds: Annotated[float, typer.Option(help="For each runtime in each case.")] = 0.5,
    compiled: Annotated[bool, typer.Option(help="Add torch.compile, which takes minutes.")] = False,
    json: bool = False,
) -> None:
    cases = []
    with tempfile.TemporaryDirectory() as folder:
        for name in model or ["tabletop", "lobby", "paper"]:
            loaded = read_model(
                paper_model(Path(folder, "paper.onnx")) if name == "paper" else name
            )
            cases += [
                measure(loaded, count, each, seconds, compiled)
                for count in streams or [1, 32, 512]
                for each in precision or PEER_TOLERANCES
            ]
    if json:
        print_json(cases)
        return
    rows = []
    for c in cases:
        times = (f"{ms:.3f}" for ms in (c.push_ms, c.step_ms, c.step_p99_ms, *c.peers_ms.values()))
        rows.append((c.model, str(c.streams), c.precision, *times, f"{c.speedup:.1f}x"))
    heads = (
        "model",
        "streams",
        "precision",
        "push ms",
        "step ms",
        "p99",
        *cases[0].peers_ms,
        "speed",
    )
    print_line(Console(), cuda.load().device()[0])
    print_table(Console(), heads, rows, "<><" + ">" * (len(heads) - 3))


if __name__ == "__main__":
    typer.run(main)
