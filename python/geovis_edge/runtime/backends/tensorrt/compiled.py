"""A model on TensorRT: built or read from the cache, and proved on its probe."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from geovis_edge import _engine
from geovis_edge.errors import BackendError, ModelError
from geovis_edge.runtime.backends import cuda, reproduces_probe
from geovis_edge.runtime.backends.tensorrt import library
from geovis_edge.runtime.backends.tensorrt.cache import Built, CacheEntry
from geovis_edge.runtime.backends.tensorrt.plugins import register_plugins
from geovis_edge.runtime.backends.tensorrt.profiles import CALL_ROWS, Profile, Sizes, plan_profiles
from geovis_edge.runtime.backends.tensorrt.runner import Runner, Tensors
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

    def network(self) -> _engine.Network:
        """On the cached engines, or new ones. A step too large for them runs on our own kernels."""
        model, engines = self.model, self._cached() or self._build_and_cache()
        beyond = cuda.network(model, self._precision, 1) if model.card.native else None
        if beyond is not None and not self._reproduces_probe(beyond):
            raise ModelError(f"the CUDA kernels do not reproduce its probe in {self._precision}.")
        return self._on(engines, beyond)

    def build(self, profile: Profile) -> Built:
        """A new engine that has passed the probe."""
        # Importing onnx would take most of the time of a start from the cache.
        from geovis_edge.runtime.backends.tensorrt.builder import build_plan
        from geovis_edge.runtime.backends.tensorrt.graph import tensorrt_graph

        graph = tensorrt_graph(self.model, self._precision, self._plugins)
        log.warning("Building a TensorRT engine for %s. It can take minutes.", self.model.source)
        built = Built(build_plan(self._trt, graph, profile), profile)
        if not self._reproduces_probe(self._on([built])):
            raise ModelError(
                f"TensorRT's engine does not reproduce the model's probe in {self._precision}."
                ' Try GEOVIS_TENSORRT_PLUGINS=0, or backend="cuda".'
            )
        return built

    def _cached(self) -> list[Built] | None:
        """The engines in the cache, if the first still loads and passes the probe."""
        with suppress(BackendError, ModelError):
            if (engines := self.cache.read()) and self._reproduces_probe(self._on(engines[:1])):
                return engines
        return None

    def _build_and_cache(self) -> list[Built]:
        engines = [self.build(profile) for profile in plan_profiles(self.model.card)]
        try:
            self.cache.write(engines)
        except OSError as error:
            log.warning("The engine will be built again at the next start: %s", error)
        return engines

    def _on(
        self, engines: Sequence[Built], beyond: _engine.Network | None = None
    ) -> _engine.Network:
        """The CUDA module's network, which keeps the buffers and each track's state on the GPU."""
        card = self.model.card
        run = partial(_enqueue, [Runner(self._trt, built) for built in engines])
        largest = (built.profile.most for built in engines)
        limits = [(most.people, most.objects, most.steps, most.tracks) for most in largest]
        network: _engine.Network = cuda.load().external_network(
            run, card.features, card.state_width, CALL_ROWS, limits, beyond
        )
        return network

    def _reproduces_probe(self, network: _engine.Network) -> bool:
        engine = _engine.Engine(self.model.card.features, self.model.card.decoding, network, 1)
        return reproduces_probe(engine, self.model, self._precision)


def _enqueue(runners: Sequence[Runner], tensors: Tensors, stream: int) -> None:
    steps, tracks = tensors["tracks"][1]
    call = Sizes(tensors["person_pairs"][1][0], tensors["object_pairs"][1][0], tracks, steps)
    runner = next((runner for runner in runners if runner.built.profile.most.holds(call)), None)
    if runner is None:
        raise BackendError(
            f"no TensorRT engine holds {call}. Build larger ones: geovis export, with --streams,"
            " --people and --objects."
        )
    runner.enqueue(tensors, stream)
