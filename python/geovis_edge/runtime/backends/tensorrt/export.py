"""Building an engine ahead of its use, and writing one for other programs."""

from pathlib import Path

from geovis_edge import _engine
from geovis_edge.errors import InputError
from geovis_edge.formats.atomic import PathLike, atomic_output, check_output
from geovis_edge.runtime.backends import choose_precision
from geovis_edge.runtime.backends.tensorrt.compiled import Compiler
from geovis_edge.runtime.backends.tensorrt.profiles import OBJECTS, PEOPLE, STREAMS, plan_profiles
from geovis_edge.runtime.model_file import read_model

MOST_STREAMS = 1024


def export_tensorrt(
    model: PathLike,
    output: PathLike | None = None,
    *,
    precision: str = "auto",
    plugins: bool = True,
    streams: int = STREAMS,
    people: int = PEOPLE,
    objects: int = OBJECTS,
) -> Path:
    """Build an engine for this GPU, and return the file that was written.

    Without `output`, it goes to the cache of `backend="tensorrt"`. An `output` gets a live model's
    engine for live steps, or if it ends in .onnx the graph, which takes neither a GPU nor TensorRT.
    `people` and `objects` are those of each of the `streams`.
    """
    for name, count, most in (
        ("streams", streams, MOST_STREAMS),
        ("people", people, _engine.MOST_IN_FRAME),
        ("objects", objects, _engine.MOST_IN_FRAME),
    ):
        if not isinstance(count, int) or not 1 <= count <= most:
            raise InputError(f"{name} must be from 1 to {most}, but got {count!r}.")
    loaded = read_model(model)
    precision = choose_precision(loaded.card, "tensorrt", precision)
    profiles = plan_profiles(loaded.card, streams, people, objects)

    if output is None:
        compiler = Compiler(loaded, precision, plugins)
        compiler.cache.write([compiler.build(profile) for profile in profiles])
        return compiler.cache.path
    output = Path(output)
    check_output(output, [model])
    with atomic_output(output) as draft:
        if output.suffix.lower() == ".onnx":
            from geovis_edge.runtime.backends.tensorrt.graph import tensorrt_graph

            draft.write_bytes(tensorrt_graph(loaded, precision, plugins).SerializeToString())
        else:
            draft.write_bytes(Compiler(loaded, precision, plugins).build(profiles[0]).plan)
    return output
