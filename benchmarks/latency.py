"""Milliseconds a frame: the whole `push` from Python, beside the peers' bare network calls.

python -m benchmarks.latency [--model tabletop] [--streams 1 32] [--json]
"""

import argparse
import tempfile
from pathlib import Path

import msgspec
import numpy as np
from rich.console import Console

import geovis_edge as gv
from benchmarks.peers import peer_calls
from benchmarks.scenes import network_traffic, scenes_for, whole_push
from benchmarks.timing import cpu_name, installed, interleaved, pin_to_one_core
from geovis_edge import _engine
from geovis_edge.cli.tables import print_json, print_line, print_table
from geovis_edge.runtime.backends import describe_backends
from geovis_edge.runtime.backends.cpu import instruction_set
from geovis_edge.runtime.model_file import Model, read_model, write_model

MOST_STREAMS = 200
"""More would reach a peer as several calls."""


class Timing(msgspec.Struct):
    runtime: str
    ours: bool
    mean_ms: float
    p99_ms: float
    speedup: float = 0
    """The fastest peer's mean over this mean."""


class Case(msgspec.Struct):
    model: str
    streams: int
    people: int
    objects: int
    open_gates: float | None
    timings: list[Timing]


class Results(msgspec.Struct):
    cpu: str
    instruction_set: str
    versions: dict[str, str]
    cases: list[Case]


def with_open_gates(model: Model, folder: Path) -> Path:
    """The same model with its boundary gate always open, which is our worst case."""
    graph = type(model.graph)()
    graph.CopyFrom(model.graph)
    bias = next(t for t in graph.graph.initializer if t.name == "gate.score.bias")
    bias.raw_data = np.float32(1e3).tobytes()
    path = folder / "open.onnx"
    weights = {**model.weights, bias.name: np.full(1, 1e3, np.float32)}
    card = model.card
    network = _engine.Network.native(
        card.family, instruction_set(), weights, card.features, card.decoding
    )
    engine = _engine.Engine(card.features, card.decoding, network, 1)
    write_model(path, graph, card, model.probe_inputs, engine.forward(model.probe_inputs))
    return path


def measure(name: str, streams: int, seconds: float) -> Case:
    """Time each back end and each peer on one model."""
    model = read_model(name)
    clips = scenes_for(model, streams)
    inputs, scores, opened = network_traffic(model, clips)
    gated = "gate.score.bias" in model.weights and model.card.native
    usable = [b for b, state in describe_backends().items() if state.startswith("yes")]
    ours = {
        f"geovis {backend}": whole_push(gv.Recognizer(name, backend), clips)
        for backend in usable
        if model.card.native or backend != "cpu"
    }
    if gated:
        with tempfile.TemporaryDirectory() as folder:
            opened_model = gv.Recognizer(with_open_gates(model, Path(folder)), "cpu")
        ours["geovis cpu, every gate open"] = whole_push(opened_model, clips)
    timings = [
        Timing(runtime, runtime in ours, float(np.mean(ms)), float(np.percentile(ms, 99)))
        for runtime, ms in interleaved(
            ours | dict(peer_calls(model, inputs, scores)), seconds
        ).items()
    ]
    fastest_peer = min((t.mean_ms for t in timings if not t.ours), default=float("nan"))
    for timing in timings:
        timing.speedup = fastest_peer / timing.mean_ms
    people, objects = (len(inputs[f"{kind}_keypoints"]) // streams for kind in ("person", "object"))
    return Case(name, streams, people, objects, opened if gated else None, timings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", nargs="+", default=["tabletop", "lobby"], help="live models")
    parser.add_argument(
        "--streams",
        nargs="+",
        type=int,
        default=[1, 32],
        choices=range(1, MOST_STREAMS + 1),
        metavar="N",
    )
    parser.add_argument("--seconds", type=float, default=2, help="for each runtime in each case")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    pin_to_one_core()
    cases = [
        measure(m, streams, options.seconds) for m in options.model for streams in options.streams
    ]
    results = Results(
        cpu_name(), instruction_set(), installed(["torch", "onnxruntime", "openvino"]), cases
    )
    if options.json:
        print_json(results)
        return
    console = Console()
    versions = ", ".join(f"{package} {number}" for package, number in results.versions.items())
    print_line(console, f"One core of {results.cpu}, {results.instruction_set}; {versions}")
    for case in cases:
        gates = "" if case.open_gates is None else f", {case.open_gates:.0%} of gates open"
        print_line(console)
        print_line(
            console,
            f"{case.model}: {case.streams} x ({case.people} people, {case.objects} objects){gates}",
            "bold",
        )
        rows = [
            (
                t.runtime,
                "whole push" if t.ours else "bare network",
                f"{t.mean_ms:.4f}",
                f"{t.p99_ms:.4f}",
                f"{t.mean_ms / case.streams:.4f}",
                f"{t.speedup:.2f}x",
            )
            for t in case.timings
        ]
        print_table(
            console, ("runtime", "work", "mean ms", "p99 ms", "ms a frame", "speed"), rows, "<<>>>>"
        )


if __name__ == "__main__":
    main()
