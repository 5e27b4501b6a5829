"""The options of each command that runs a model."""

from typing import Annotated

import typer

from geovis_edge.runtime.backends import NAMES

Backend = Annotated[str, typer.Option("--backend", help=f"auto, {', '.join(NAMES)}.")]
Precision = Annotated[
    str,
    typer.Option(
        "--precision",
        help="float32, or a faster one of the back end. auto takes one that kept the labels.",
    ),
]
