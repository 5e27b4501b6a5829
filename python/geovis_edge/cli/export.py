"""geovis export"""

from pathlib import Path
from typing import Annotated

import typer

from geovis_edge.runtime.backends.tensorrt.export import export_tensorrt
from geovis_edge.runtime.backends.tensorrt.profiles import OBJECTS, PEOPLE, STREAMS


def export(
    model: Annotated[str, typer.Argument(help="A bundled model or a file.")],
    output: Annotated[
        Path | None,
        typer.Option(
            help="An engine file, or NAME.onnx for the graph, which needs no GPU.",
            show_default="the cache of --backend tensorrt",
        ),
    ] = None,
    precision: Annotated[str, typer.Option(help="auto, float16 or float32.")] = "auto",
    plugins: Annotated[
        bool, typer.Option(help="Use our CUDA kernels. Other programs need --no-plugins.")
    ] = True,
    streams: Annotated[int, typer.Option(help="Cameras in one step.")] = STREAMS,
    people: Annotated[int, typer.Option(help="That each camera sees.")] = PEOPLE,
    objects: Annotated[int, typer.Option(help="Objects and zones that each sees.")] = OBJECTS,
) -> None:
    """Build a TensorRT engine for this device, and print the file's path."""
    print(
        export_tensorrt(
            model,
            output,
            precision=precision,
            plugins=plugins,
            streams=streams,
            people=people,
            objects=objects,
        )
    )
