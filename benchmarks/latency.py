"""Milliseconds a frame: the whole `push` from Python, beside the peers' bare network calls.

python -m benchmarks.latency [--model tabletop] [--streams 1 32] [--json]
"""

import argparse
import platform
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from rich.console import Console

import geovis_edge as gv
from benchmarks.peers import Call, peer_calls, pin_to_one_core
from geovis_edge import _engine
from geovis_edge.cli.tables import print_json, print_line, print_table
from geovis_edge.runtime.backends import describe_backends, instruction_set, start_engine
from geovis_edge.runtime.model_file import Arrays, Model, read_model, write_model
from geovis_edge.simulation.lobby import simulate_crowd
from geovis_edge.simulation.tabletop import simulate_tabletop

SCENE_SECONDS = 60
ROUNDS = 20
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


def scenes_for(model: Model, streams: int) -> list[gv.Clip]:
    """Simulated motion at the model's rate, so that one frame is one step."""
    rate, seeds = model.card.rate, range(streams)
    if model.card.reads_objects:
        return [simulate_tabletop(3, 5, SCENE_SECONDS, rate, seed) for seed in seeds]
    return [simulate_crowd(8, SCENE_SECONDS, rate, seed).clip for seed in seeds]


def whole_push(recognizer: gv.Recognizer, clips: Sequence[gv.Clip]) -> Call:
    """One step as a user writes it: build each Frame, push, and read each person's label."""
    streams = [recognizer.stream(c.tracks.skeleton, c.tracks.size, c.zones) for c in clips]
    cameras = [
        [(f.keypoints, f.person_ids, f.boxes, f.object_ids) for f in c.tracks] for c in clips
    ]
    # Played back and forth, so that nobody jumps.
    moments = list(zip(*cameras, strict=True))
    moments += moments[-2:0:-1]
    steps, period, frame = count(), 1 / recognizer.card.rate, gv.Frame

    def one() -> Any:
        step = next(steps)
        keypoints, people, boxes, objects = moments[step % len(moments)][0]
        update = streams[0].push(frame(step * period, keypoints, people, boxes, objects))
        return [person.label for person in update.people.values()]

    def many() -> Any:
        step = next(steps)
        seen = zip(streams, moments[step % len(moments)], strict=True)
        now = step * period
        updates = recognizer.push(
            {
                stream: frame(now, keypoints, people, boxes, objects)
                for stream, (keypoints, people, boxes, objects) in seen
            }
        )
        return [person.label for update in updates.values() for person in update.people.values()]

    return one if len(streams) == 1 else many


def network_traffic(model: Model, clips: Sequence[gv.Clip]) -> tuple[Arrays, Any, float]:
    """A real step's inputs and scores, and the share of gates that open over the scene."""
    _, engine = start_engine(model, "auto", 1)
    calls = []

    def run(inputs: Arrays) -> Any:
        calls.append((inputs, engine.forward(inputs)))
        return calls[-1][1]

    push = whole_push(gv.Recognizer.from_function(model.card, run, "recorder"), clips)
    for _ in range(round(SCENE_SECONDS * model.card.rate)):
        push()
    opened = float(np.mean(np.concatenate([outputs[3] for _, outputs in calls]) > 0))
    return calls[-1][0], calls[-1][1][0], opened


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


def interleaved(calls: dict[str, Call], seconds: float) -> dict[str, list[float]]:
    """Each call's times in ms, taken in turns so that all share the machine's moods."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    clock = time.perf_counter
    for turn in range(ROUNDS + 1):
        for name, call in calls.items():
            call()
            end = clock() + seconds / ROUNDS
            while (start := clock()) < end:
                call()
                times[name].append((clock() - start) * 1e3)
            if turn == 0:
                times[name].clear()
    return times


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


def cpu_name() -> str:
    """The processor, as Linux or else Python names it."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    facts = {
        key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)
    }
    family = (
        f" (family {facts['cpu family']}, model {facts['model']})" if "cpu family" in facts else ""
    )
    return facts.get("model name", platform.machine()) + family


def installed(packages: Sequence[str]) -> dict[str, str]:
    """The versions of those that are installed."""
    found = {}
    for package in packages:
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found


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
