"""Milliseconds a step: the whole `push` from Python, beside the peers' bare network calls.

python -m benchmarks.latency [--model tabletop] [--streams 32] [--data ../shared/data] [--json]
"""

import tempfile
from pathlib import Path

import numpy as np
import typer

import geovis_edge as gv
from benchmarks.comparison import Case, Contest, prepare, report
from benchmarks.scenes import network_inputs, network_traffic, scenes_for, whole_push
from benchmarks.tensorrt import tensorrt_recognizers
from geovis_edge import _engine
from geovis_edge.runtime.backends import cuda, describe_backends
from geovis_edge.runtime.backends.cpu import instruction_set
from geovis_edge.runtime.model_file import Model, write_model

STREAMS = {"tabletop": [1, 32, 512], "lobby": [1, 32, 512], "paper": [1, 32]}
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


def measure(contest: Contest, streams: int, seconds: float) -> Case:
    """Time our back ends and each peer on one model."""
    model = contest.model
    clips = scenes_for(model, streams)
    one, _, opened = network_traffic(model, clips[:1])
    people, objects = len(one["person_keypoints"]), len(one["object_keypoints"])
    work = f"push, {streams} x ({people} people, {objects} objects)"

    recognizers = contest.recognizers()
    if "gate.score.bias" in model.weights and model.card.native:
        work += f", {opened:.0%} of gates open"
        recognizers["geovis, every gate open"] = with_open_gates(model)
    if model.card.native and describe_backends()["onnxruntime"].startswith("yes"):
        recognizers["geovis onnxruntime"] = gv.Recognizer(model.source, "onnxruntime")
    if model.card.native and describe_backends()["cuda"].startswith("yes"):
        for name in cuda.precisions(model.card):
            recognizers[f"geovis cuda {name}"] = gv.Recognizer(model.source, "cuda", precision=name)
    recognizers |= tensorrt_recognizers(model, streams, people, objects)
    ours = {name: whole_push(recognizer, clips) for name, recognizer in recognizers.items()}

    batches = sorted({streams, *(size for size in PEER_BATCHES if streams % size == 0)})
    splits = [(network_inputs(model, clips[:size], 1), streams // size) for size in batches]
    return Case(contest.name, work, streams, contest.run(ours, splits, seconds))


def main(
    model: list[str] | None = None,
    streams: list[int] | None = None,
    seconds: float = 1.0,
    data: Path | None = None,
    reduced_peers: bool = True,
    avx2: bool = False,
    json: bool = False,
) -> None:
    """A model is live: bundled, a file or "paper". Each runtime gets `seconds` in each case.

    A peer's reduced precision is checked on the real clips in `data`, or else on simulated ones.
    """
    prepare(avx2)
    cases = []
    for name in model or STREAMS:
        contest = Contest(name, data, reduced_peers)
        cases += [measure(contest, n, seconds) for n in streams or STREAMS.get(name, [1, 32])]
    report(cases, json)


if __name__ == "__main__":
    typer.run(main)
