"""Milliseconds a frame: the whole `push` from Python, beside the peers' bare network calls.

python benchmarks/latency.py [--model tabletop] [--streams 32] [--variants] [--json]
python benchmarks/latency.py --table --data DATA [--avx2]
"""

import sys
from pathlib import Path

if not __package__:
    # As a script, this folder is on the path, where tensorrt.py would hide the real package.
    HERE = Path(__file__).resolve().parent
    sys.path[:] = [str(HERE.parent), *(p for p in sys.path if Path(p).resolve() != HERE)]

import tempfile
from collections.abc import Iterator, Sequence

import numpy as np
import typer
from rich.console import Console

import geovis_edge as gv
from benchmarks import whole_clips
from benchmarks.comparison import Case, Contest, prepare, report
from benchmarks.scenes import batch_push, network_inputs, network_traffic, scenes_for, whole_push
from benchmarks.tensorrt import tensorrt_recognizers
from geovis_edge import _engine
from geovis_edge.cli.tables import print_line, print_table
from geovis_edge.runtime.backends import cuda, describe_backends
from geovis_edge.runtime.backends.cpu import instruction_set
from geovis_edge.runtime.model_file import Model, write_model

TABLE_STREAMS = {"tabletop": [1, 32, 512], "lobby": [1, 32, 512], "paper": [32]}
TABLE_CLIPS = ("tabletop", "tabletop-offline", "lobby")
PEER_BATCHES = (32, 128)
"""A peer may also take more streams so many at a time, which suits its caches."""


def with_open_gates(model: Model) -> gv.Recognizer:
    """The same model with its boundary gate always open, which is our worst case."""
    graph = type(model.graph)()
    graph.CopyFrom(model.graph)
    bias = next(t for t in graph.graph.initializer if t.name == "gate.score.bias")
    bias.raw_data = np.float32(1e3).tobytes()
    weights = {**model.weights, bias.name: np.full(1, 1e3, np.float32)}
    card = model.card
    network = _engine.Network.native(
        card.family, instruction_set(), weights, card.features, card.decoding
    )
    outputs = _engine.Engine(card.features, card.decoding, network, 1).forward(model.probe_inputs)
    with tempfile.TemporaryDirectory() as folder:
        write_model(Path(folder, "open.onnx"), graph, card, model.probe_inputs, outputs)
        return gv.Recognizer(Path(folder, "open.onnx"), "cpu")


def other_backends(
    model: Model, streams: int, people: int, objects: int
) -> Iterator[tuple[str, gv.Recognizer]]:
    """Those that run here, besides the default."""
    runs = {name for name, status in describe_backends().items() if status.startswith("yes")}
    if model.card.native and "onnxruntime" in runs:
        yield "geovis onnxruntime", gv.Recognizer(model.source, "onnxruntime")
    for name in cuda.precisions(model.card) if model.card.native and "cuda" in runs else ():
        yield f"geovis cuda {name}", gv.Recognizer(model.source, "cuda", precision=name)
    yield from tensorrt_recognizers(model, streams, people, objects)


def measure(contest: Contest, streams: int, seconds: float, variants: bool, backends: bool) -> Case:
    """Time our ways to push and each peer on one model."""
    model = contest.model
    clips = scenes_for(model, streams)
    one, _, opened = network_traffic(model, clips[:1])
    people, objects = len(one["person_keypoints"]), len(one["object_keypoints"])
    work = f"{'batch.' * (streams > 1)}push, {streams} x ({people} people, {objects} objects)"

    recognizers = contest.recognizers(variants)
    if variants and "gate.score.bias" in model.weights and model.card.native:
        work += f", {opened:.0%} of gates open"
        recognizers["geovis, every gate open"] = with_open_gates(model)
    if backends:
        recognizers |= other_backends(model, streams, people, objects)
    # As by default, one stream labels objects too, and a batch does not. The peers do the same.
    if alone := streams == 1:
        ours = {name: whole_push(recognizer, clips) for name, recognizer in recognizers.items()}
    else:
        ours = {name: batch_push(recognizer, clips) for name, recognizer in recognizers.items()}
        name, default = next(iter(recognizers.items()))
        ours[f"{name}, Frames"] = whole_push(default, clips, objects=False)

    batches = sorted({streams, *(size for size in PEER_BATCHES if streams % size == 0)})
    splits = [(network_inputs(model, clips[:size], 1), streams // size) for size in batches]
    return Case(contest.name, work, streams, contest.run(ours, splits, seconds, alone))


def print_summary(cases: Sequence[Case]) -> None:
    """Our rows of all cases, each with the fastest peer that counts."""
    rows = []
    for case in cases:
        peer = next((t.runtime for t in case.timings if not t.ours and t.speedup == 1), "")
        half = next((t.mean_ms for t in case.timings if t.runtime == "OpenVINO bf16"), None)
        rows += [
            (
                f"{case.model}: {case.work.split(' (')[0].removesuffix(' x')}",
                t.runtime.removeprefix("geovis cpu "),
                f"{1e3 * t.mean_ms / case.frames:.2f}",
                peer,
                f"{t.speedup:.2f}x" if t.speedup else "",
                f"{half / t.mean_ms:.2f}x" if half else "",
            )
            for t in case.timings
            if t.ours
        ]
    console = Console()
    print_line(console)
    heads = ("work", "ours", "µs a frame", "fastest peer", "speed", "against bf16")
    print_table(console, heads, rows, "<<><>>")


def main(
    model: list[str] | None = None,
    streams: list[int] | None = None,
    table: bool = False,
    variants: bool = False,
    seconds: float = 0.5,
    data: Path | None = None,
    reduced_peers: bool | None = None,
    avx2: bool = False,
    json: bool = False,
) -> None:
    """With no options, one stream of each live bundled model, on every back end that runs here.

    A model is live: bundled, a file or "paper". Each runtime gets `seconds` in each case.
    `table` is the CPU's whole table: 1, 32 and 512 streams, the paper's size and whole clips.
    `variants` adds our other precisions, and our worst case.

    The peers' reduced precisions join in for a batch, where they gain. They are checked on the
    real clips in `data`, or else on simulated ones.
    """
    prepare(avx2)
    if reduced_peers is None:
        reduced_peers = table or max(streams or [1]) > 1

    def cases() -> Iterator[Case]:
        for name in model or (TABLE_STREAMS if table else ["tabletop", "lobby"]):
            contest = Contest(name, True, data, reduced_peers)
            for count in streams or (TABLE_STREAMS.get(name, [1, 32]) if table else [1]):
                yield measure(contest, count, seconds, variants, backends=not table)
        for name in (model or TABLE_CLIPS) if table else ():
            yield whole_clips.measure(Contest(name, False, data, reduced_peers), seconds, variants)

    done = report(cases(), json)
    if table and not json:
        print_summary(done)


if __name__ == "__main__":
    typer.run(main)
