"""A model on TensorRT: built or read from the cache, proved on its probe, and grown on demand."""

import logging
from contextlib import suppress
from functools import partial

from geovis_edge import _engine
from geovis_edge.errors import BackendError, ModelError
from geovis_edge.runtime.backends import cuda, reproduces_probe
from geovis_edge.runtime.backends.tensorrt import library
from geovis_edge.runtime.backends.tensorrt.cache import Built, CacheEntry
from geovis_edge.runtime.backends.tensorrt.plugins import register_plugins
from geovis_edge.runtime.backends.tensorrt.profiles import (
    CALL_ROWS,
    Profiles,
    Sizes,
    enlarge,
    first_holding,
    plan_profiles,
)
from geovis_edge.runtime.backends.tensorrt.runner import Run, Runner, Tensors
from geovis_edge.runtime.model_file import Model

log = logging.getLogger(__name__)


class Compiler:
    """Makes the engines of one model, in one precision, for this GPU."""

    def __init__(self, model: Model, precision: str, plugins: bool) -> None:
        self.model, self._precision, self._plugins = model, precision, plugins
        self._trt = library.load()
        if plugins:
            register_plugins(self._trt)
        form = f"{precision}-{'plugins' if plugins else 'standard'}"
        self.cache = CacheEntry(model, form, str(cuda.load().device()), self._trt.__version__)

    def cached(self) -> Runner | None:
        """The engine in the cache, if there is one that still loads and passes the probe."""
        if built := self.cache.read():
            with suppress(BackendError, ModelError):
                return self._proved(Runner(self._trt, built), profiles=1)
        return None

    def build(self, profiles: Profiles) -> Runner:
        """A new engine, each of whose profiles has passed the probe."""
        # Importing onnx would take most of the time of a start from the cache.
        from geovis_edge.runtime.backends.tensorrt.builder import build_plan
        from geovis_edge.runtime.backends.tensorrt.graph import tensorrt_graph

        graph = tensorrt_graph(self.model, self._precision, self._plugins)
        log.warning("Building a TensorRT engine for %s. It can take minutes.", self.model.source)
        built = Built(build_plan(self._trt, graph, profiles), profiles)
        self._proved(Runner(self._trt, built), len(profiles))
        # A second runner, since the first now holds the memory of every profile.
        return Runner(self._trt, built)

    def network(self, run: Run) -> _engine.Network:
        """The CUDA module's network, which keeps the buffers and each track's state on the GPU."""
        card = self.model.card
        network: _engine.Network = cuda.load().external_network(
            run, card.features, card.state_width, CALL_ROWS
        )
        return network

    def _proved(self, runner: Runner, profiles: int) -> Runner:
        card = self.model.card
        for profile in range(profiles):
            network = self.network(partial(runner.enqueue, profile))
            engine = _engine.Engine(card.features, card.decoding, network, 1)
            if not reproduces_probe(engine, self.model, self._precision):
                raise ModelError(
                    f"TensorRT's engine does not reproduce the model's probe in {self._precision}."
                    ' Try GEOVIS_TENSORRT_PLUGINS=0, or backend="cuda".'
                )
        return runner


class GrowingEngine:
    """Runs calls of any size: one that no profile holds waits for a larger engine."""

    def __init__(self, compiler: Compiler) -> None:
        self._compiler = compiler
        self._runner = compiler.cached() or self._build(plan_profiles(compiler.model.card))
        self._failures: dict[Profiles, str] = {}

    def __call__(self, tensors: Tensors, stream: int) -> None:
        steps, tracks = tensors["tracks"][1]
        people, objects = tensors["person_pairs"][1][0], tensors["object_pairs"][1][0]
        call = Sizes(people, objects, tracks, steps)
        while (profile := first_holding(self._runner.built.profiles, call)) is None:
            self._grow(call)
        self._runner.enqueue(profile, tensors, stream)

    def _grow(self, call: Sizes) -> None:
        profiles = enlarge(self._runner.built.profiles, call)
        # A build that failed is not tried again on each frame.
        if profiles not in self._failures:
            log.warning("The engine is too small for %s. `geovis export` builds ahead.", call)
            try:
                self._runner = self._build(profiles)
                return
            except (BackendError, ModelError) as error:
                self._failures[profiles] = f"there is no engine for {call}: {error}"
        raise BackendError(self._failures[profiles])

    def _build(self, profiles: Profiles) -> Runner:
        runner = self._compiler.build(profiles)
        try:
            self._compiler.cache.write(runner.built)
        except OSError as error:
            log.warning("The engine will be built again at the next start: %s", error)
        return runner
