"""Our whole work beside the peers' bare network calls, and the table of the result."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np
from rich.console import Console

import geovis_edge as gv
from benchmarks.paper_model import model_named
from benchmarks.peers import Peer, peers_for
from benchmarks.precisions import real_clips
from benchmarks.scenes import CHECKED_SCENES, network_inputs, scenes_for
from benchmarks.tensorrt import jetson
from benchmarks.timing import Call, cpu_name, installed, interleaved, pin_to_one_core
from geovis_edge.cli.tables import print_json, print_line, print_table
from geovis_edge.data.timeline import Timeline
from geovis_edge.evaluation.label_check import check_labels, timelines_of
from geovis_edge.runtime.backends import cpu, start_engine
from geovis_edge.runtime.model_file import Arrays

Split = tuple[Arrays, int]
"""A way for a peer to do the work: the inputs of one call, and the number of calls."""


class Timing(msgspec.Struct):
    runtime: str
    ours: bool
    mean_ms: float
    p99_ms: float
    speedup: float = 0
    """The mean of the fastest peer that counts, over this mean."""
    label_check: str = ""
    """Of a peer's reduced precision that was the fastest. One that fails does not count."""


class Case(msgspec.Struct):
    model: str
    work: str
    frames: int
    timings: list[Timing]


class Contest:
    """One model with its peers. `name` may also be "paper" or "paper-offline"."""

    def __init__(self, name: str, data: Path | None, reduced_peers: bool) -> None:
        self.name, self._data = name, data
        self.model = model_named(name)
        self._backend = "cpu" if self.model.card.native else "onnxruntime"
        self._engine = start_engine(self.model, self._backend, 1, "float32").engine
        self._checks: dict[str, tuple[bool, str]] = {}
        samples = None
        if reduced_peers:
            sample = self._clips[:: max(len(self._clips) // 24, 1)]
            samples = [network_inputs(self.model, [clip]) for clip in sample]
        self._peers = list(peers_for(self.model, samples))

    def recognizers(self) -> dict[str, gv.Recognizer]:
        """The default, and then the back end's other precisions."""
        card, source, backend = self.model.card, self.model.source, self._backend
        default = gv.Recognizer(source, backend)
        found = {f"geovis {default.precision}, the default": default}
        for name in cpu.precisions(card) if card.native else ():
            note = "" if name in card.precisions else ", not passed"
            if name != default.precision:
                found[f"geovis {name}{note}"] = gv.Recognizer(source, backend, precision=name)
        return found

    def run(
        self, ours: Mapping[str, Call], splits: Sequence[Split], seconds: float
    ) -> list[Timing]:
        """Time all in turns. A peer has the time of its best split."""
        calls, owners = dict(ours), {}
        for inputs, count in splits:
            expected = self._engine.forward(inputs)[2]
            for peer in self._peers:
                call, outputs = peer.fixed(inputs)
                if peer.exact:
                    np.testing.assert_allclose(outputs[2], expected, atol=1e-3, err_msg=peer.name)
                name = peer.name if count == 1 else f"{peer.name}, in {count} calls"
                calls[name], owners[name] = _repeated(call, count), peer
        timings = {
            name: Timing(name, name in ours, float(np.mean(ms)), float(np.percentile(ms, 99)))
            for name, ms in interleaved(calls, seconds).items()
        }
        best: dict[str, Timing] = {}
        fastest = None
        for name in sorted(owners, key=lambda name: timings[name].mean_ms):
            peer, timing = owners[name], timings[name]
            if best.setdefault(peer.name, timing) is timing and fastest is None:
                passed, timing.label_check = (True, "") if peer.exact else self._check(peer)
                fastest = timing.mean_ms if passed else None
        kept = [*(timings[name] for name in ours), *best.values()]
        for timing in kept:
            timing.speedup = (fastest or float("nan")) / timing.mean_ms
        return kept

    @cached_property
    def _clips(self) -> list[gv.Clip]:
        card = self.model.card
        if self._data is None or card.features.person_appearance:
            return scenes_for(self.model, CHECKED_SCENES)
        return real_clips(card, self._data)

    @cached_property
    def _reference(self) -> list[Timeline]:
        return timelines_of(
            gv.Recognizer(self.model.source, self._backend, precision="float32"), self._clips
        )

    def _check(self, peer: Peer) -> tuple[bool, str]:
        if peer.name not in self._checks:
            bind = peer.load(peer.graph)
            candidate = gv.Recognizer.from_function(self.model.card, lambda x: bind(x)[1], "peer")
            check = check_labels(self._reference, candidate, self._clips)
            self._checks[peer.name] = check.passed, str(check)
        return self._checks[peer.name]


def _repeated(call: Call, count: int) -> Call:
    return call if count == 1 else lambda: [call() for _ in range(count)]


def prepare(avx2: bool) -> None:
    """Call before any peer runs. ONNX Runtime has no switch that holds it to AVX2."""
    pin_to_one_core()
    if avx2:
        os.environ.update(GEOVIS_ISA="avx2", ONEDNN_MAX_CPU_ISA="AVX2", ATEN_CPU_CAPABILITY="avx2")


def report(cases: Sequence[Case], json: bool) -> None:
    """Print the cases, with the machine and the peers' versions."""
    versions = installed(["torch", "onnxruntime", "openvino"])
    machine = {"cpu": cpu_name(), "jetson": jetson(), "instruction_set": cpu.instruction_set()}
    if json:
        print_json({**machine, "versions": versions, "cases": cases})
        return
    console = Console()
    peers = ", ".join(f"{package} {number}" for package, number in versions.items())
    print_line(console, f"One core of {', '.join(filter(None, machine.values()))}; {peers}")
    for case in cases:
        print_line(console)
        print_line(console, f"{case.model}: {case.work}", "bold")
        rows = [
            (
                t.runtime,
                *(f"{ms:.4f}" for ms in (t.mean_ms, t.p99_ms, t.mean_ms / case.frames)),
                f"{t.speedup:.2f}x",
            )
            for t in case.timings
        ]
        print_table(console, ("runtime", "mean ms", "p99 ms", "ms a frame", "speed"), rows, "<>>>>")
        for timing in case.timings:
            if timing.label_check:
                print_line(console, f"{timing.runtime} {timing.label_check}")
