"""Building an engine from a graph."""

from typing import Any

from onnx import ModelProto
from rich.console import Console
from rich.markup import escape
from rich.progress import Progress, TaskID

from geovis_edge.errors import BackendError
from geovis_edge.runtime.backends.tensorrt.library import logger
from geovis_edge.runtime.backends.tensorrt.profiles import Profile


def build_plan(trt: Any, graph: ModelProto, profile: Profile) -> bytes:
    """The serialised engine. Any plugins of the graph must be registered.

    It has one profile, since with several, TensorRT before 10.8 can compute wrongly.
    """
    builder = trt.Builder(logger(trt))
    network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = trt.OnnxParser(network, logger(trt))
    if not parser.parse(graph.SerializeToString()):
        raise BackendError(
            f"TensorRT {trt.__version__} cannot read the graph: {parser.get_error(0)}"
        )

    config = builder.create_builder_config()
    # On by default, it would round the factors of float32 products to 10 bits.
    config.clear_flag(trt.BuilderFlag.TF32)
    shapes = builder.create_optimization_profile()
    for tensor in graph.graph.input:
        axes = tensor.type.tensor_type.shape.dim
        least, usual, most = (
            [getattr(sizes, a.dim_param) if a.dim_param else a.dim_value for a in axes]
            for sizes in (profile.least, profile.usual, profile.most)
        )
        shapes.set_shape(tensor.name, least, usual, most)
    config.add_optimization_profile(shapes)

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bars:
        config.progress_monitor = _monitor(trt, bars)
        plan = builder.build_serialized_network(network, config)
    if plan is None:
        raise BackendError(
            f"TensorRT {trt.__version__} could not build the engine, and has printed why."
            ' backend="cuda" needs none.'
        )
    return bytes(plan)


def _monitor(trt: Any, bars: Progress) -> Any:
    """Shows a bar for each of the builder's phases."""
    phases: dict[str, TaskID] = {}

    class Monitor(trt.IProgressMonitor):  # type: ignore[misc]
        def phase_start(self, name: str, parent: str | None, steps: int) -> None:
            phases[name] = bars.add_task(escape(name), total=steps)

        def step_complete(self, name: str, step: int) -> bool:
            bars.update(phases[name], completed=step + 1)
            return True

        def phase_finish(self, name: str) -> None:
            bars.remove_task(phases.pop(name))

    return Monitor()
