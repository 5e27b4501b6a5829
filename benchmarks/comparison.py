"""Our whole work beside the peers' bare network calls, and the table of the result."""

import os
import timeit
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np
from rich.console import Console

import geovis_edge as gv
from benchmarks.models import model_named, real_clips
from benchmarks.peer_graphs import specialised
from benchmarks.peers import PACKAGES, Peer, peers_for
from benchmarks.scenes import CHECKED_SCENES, scenes_for, streamed
from benchmarks.tensorrt import jetson
from benchmarks.timing import Call, cpu_name, installed, interleaved, pin_to_one_core, times_of
from geovis_edge.cli.tables import print_json, print_line, print_table
from geovis_edge.data.chunk import Floats
from geovis_edge.data.timeline import Timeline
from geovis_edge.evaluation.label_check import LabelCheck, check_labels, timelines_of
from geovis_edge.runtime.backends import cpu, start_engine
from geovis_edge.runtime.model_file import Arrays

P99_SAMPLES = 1000
"""Ten of so many lie past their p99. With fewer, none is given."""
CALIBRATION_CLIPS, CALIBRATION_CALLS = 24, 40

Split = tuple[Arrays, int]
"""A way for a peer to do the work: the inputs of one call, and the number of calls."""


class Timing(msgspec.Struct):
    runtime: str
    ours: bool
    mean_ms: float
    p99_ms: float | None
    speedup: float | None = None
    """The mean of the fastest peer that counts, over this mean."""
    label_check: str = ""
    """Of a peer's reduced precision that was the fastest. One that fails does not count."""


class Case(msgspec.Struct):
    model: str
    work: str
    frames: int
    timings: list[Timing]


class Contest:
    """One model with its peers, on live steps or on whole clips."""

    def __init__(self, name: str, live: bool, data: Path | None, reduced_peers: bool) -> None:
        self.name, self._live, self._data = name, live, data
        self.model = model_named(name)
        self._backend = "cpu" if self.model.card.native else "onnxruntime"
        self._engine = start_engine(self.model, self._backend, 1, "float32").engine
        self._outputs = [tensor.name for tensor in self.model.graph.graph.output]
        self._checks: dict[str, LabelCheck] = {}
        self._compiled: dict[tuple[int, int, bool], Call] = {}
        self._peers = list(peers_for(self.model, live, self._samples() if reduced_peers else ()))

    def recognizers(self, variants: bool) -> dict[str, gv.Recognizer]:
        """The default, and the faster precisions that have not passed; with `variants`, all."""
        card, source, backend = self.model.card, self.model.source, self._backend
        default = gv.Recognizer(source, backend)
        found = {f"geovis {backend} {default.precision}": default}
        offered = cpu.precisions(card) if card.native else ("float32",)
        for name in offered if variants else offered[: offered.index(default.precision)]:
            note = "" if name in card.precisions else ", not passed"
            if name != default.precision:
                found[f"geovis cpu {name}{note}"] = gv.Recognizer(source, backend, precision=name)
        return found

    def run(
        self, ours: Mapping[str, Call], splits: Sequence[Split], seconds: float, objects: bool
    ) -> list[Timing]:
        """Time all in turns. Without `objects`, a peer need not score objects' labels."""
        entries: dict[str, list[tuple[Call, Peer]]] = {}
        for inputs, count in splits:
            for peer in self._peers:
                call = _repeated(self._compile(peer, inputs, objects), count)
                entries.setdefault(peer.name, []).append((call, peer))
        # A short heat finds each peer's best graph and split.
        peers = {
            name: min(forms, key=lambda form: min(timeit.repeat(form[0], number=1, repeat=7)))
            for name, forms in entries.items()
        }
        times = interleaved({**ours, **{name: call for name, (call, _) in peers.items()}}, seconds)
        timings = []
        for name, ms in times.items():
            mean = float(np.mean(ms))
            if self._live and name == next(iter(ours)):
                ms += times_of(ours[name], P99_SAMPLES - len(ms))
            p99 = float(np.percentile(ms, 99)) if len(ms) >= P99_SAMPLES else None
            timings.append(Timing(name, name in ours, mean, p99))
        timings[len(ours) :] = sorted(timings[len(ours) :], key=lambda timing: timing.mean_ms)
        for rival in timings[len(ours) :]:
            if not (peer := peers[rival.runtime][1]).exact:
                rival.label_check = str(check := self._check(peer))
                if not check.passed:
                    continue
            for timing in timings:
                timing.speedup = rival.mean_ms / timing.mean_ms
            break
        return timings

    def _compile(self, peer: Peer, inputs: Arrays, objects: bool) -> Call:
        """For these shapes. In float32 it must give what our engine gives."""
        key = id(peer), len(inputs["links"]), objects
        if key not in self._compiled:
            state = np.random.default_rng(0).uniform(-1, 1, inputs["state"].shape)
            inputs = inputs | {"state": state.astype(np.float32)}
            wanted = dict(zip(self._outputs, self._engine.forward(inputs), strict=True))
            if not objects:
                del wanted["object_scores"]
            self._compiled[key], got = peer.load(specialised(peer.graph, inputs, [*wanted]))(inputs)
            for name, values in wanted.items() if peer.exact else ():
                # Not all: rounding may move a gate across its threshold.
                if np.sum(~np.isclose(got[name], values, atol=1e-3)) > 0.005 * values.size:
                    raise AssertionError(f"{peer.name} gives other {name} than our engine.")
        return self._compiled[key]

    @cached_property
    def _clips(self) -> list[gv.Clip]:
        card = self.model.card
        if self._data is None or card.features.person_appearance:
            return scenes_for(self.model, CHECKED_SCENES)
        return real_clips(card, self._data)

    def _timelines(
        self, run: Callable[[Arrays], Sequence[Floats]], clips: Sequence[gv.Clip]
    ) -> list[Timeline]:
        """A gap in a stream makes several steps at once, which stay with our engine."""

        def network(inputs: Arrays) -> Sequence[Floats]:
            several = self._live and len(inputs["tracks"]) > 1
            return self._engine.forward(inputs) if several else run(inputs)

        recognizer = gv.Recognizer.from_function(self.model.card, network, "peer")
        return streamed(recognizer, clips) if self._live else timelines_of(recognizer, clips)

    def _samples(self) -> list[Arrays]:
        calls = []

        def record(inputs: Arrays) -> Sequence[Floats]:
            calls.append(inputs)
            return self._engine.forward(inputs)

        self._timelines(record, self._clips[:: max(len(self._clips) // CALIBRATION_CLIPS, 1)])
        return calls[:: max(len(calls) // CALIBRATION_CALLS, 1)]

    def _check(self, peer: Peer) -> LabelCheck:
        if peer.name not in self._checks:
            bind = peer.load(peer.graph)
            got = self._timelines(
                lambda x: [*map(bind(x)[1].__getitem__, self._outputs)], self._clips
            )
            exact = gv.Recognizer(self.model.source, self._backend, precision="float32")
            # Only the reference can be given as timelines, so the two change places.
            check = check_labels(got, exact, self._clips)
            self._checks[peer.name] = msgspec.structs.replace(check, f1_change=-check.f1_change)
        return self._checks[peer.name]


def _repeated(call: Call, count: int) -> Call:
    return call if count == 1 else lambda: [call() for _ in range(count)]


def prepare(avx2: bool) -> None:
    """Call before any peer runs. ONNX Runtime has no switch that holds it to AVX2."""
    pin_to_one_core()
    if avx2:
        os.environ.update(GEOVIS_ISA="avx2", ATEN_CPU_CAPABILITY="avx2")
        # OpenVINO has kernels of its own besides oneDNN's.
        os.environ.update(ONEDNN_MAX_CPU_ISA="AVX2", OV_CPU_MAX_ISA="AVX2")


def report(cases: Iterable[Case], json: bool) -> list[Case]:
    """Print the machine and the peers' versions, and then each case as it ends."""
    versions = installed(PACKAGES)
    machine = {"cpu": cpu_name(), "jetson": jetson(), "instruction_set": cpu.instruction_set()}
    if json:
        done = list(cases)
        print_json({**machine, "versions": versions, "cases": done})
        return done
    console, done = Console(), []
    peers = ", ".join(f"{name} {versions.get(name, 'is not installed')}" for name in PACKAGES)
    print_line(console, f"One core of {', '.join(filter(None, machine.values()))}; {peers}")
    for case in cases:
        done.append(case)
        print_line(console)
        print_line(console, f"{case.model}: {case.work}", "bold")
        rows = [
            (
                t.runtime,
                *(
                    f"{ms:.4f}" if ms else ""
                    for ms in (t.mean_ms / case.frames, t.mean_ms, t.p99_ms)
                ),
                f"{t.speedup:.2f}x" if t.speedup else "",
            )
            for t in case.timings
        ]
        print_table(console, ("runtime", "ms a frame", "ms a call", "p99", "speed"), rows, "<>>>>")
        for timing in case.timings:
            if timing.label_check:
                print_line(console, f"{timing.runtime} {timing.label_check}")
    return done
