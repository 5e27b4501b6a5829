"""What every picture shares: a figure free of pyplot's global state, and saving it."""

import os
from pathlib import Path

from geovis_edge.errors import InputError, needs_extra
from geovis_edge.formats.atomic import atomic_output

with needs_extra("plot"):
    from matplotlib.backend_bases import FigureCanvasBase
    from matplotlib.figure import Figure


def new_figure(width: float, height: float) -> Figure:
    """Start a figure of this size in inches."""
    return Figure((width, height), dpi=120, layout="constrained")


def literal(text: object, longest: int = 40) -> str:
    """Make a user's text fit a plot, and keep matplotlib from reading it as mathtext."""
    line = " ".join(str(text).split())
    if len(line) > longest:
        line = f"{line[: longest - 1]}…"
    # Legends drop a label that starts with an underscore.
    return (f" {line}" if line.startswith("_") else line).replace("$", r"\$")


def picture_format(path: str | os.PathLike[str]) -> str:
    """The format that a file name asks for. Call it early, to refuse a name before long work."""
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in FigureCanvasBase.get_supported_filetypes():
        raise InputError(f"{path}: expected a picture's name, such as plot.png, .svg or .pdf.")
    return kind


def save_figure(figure: Figure, path: str | os.PathLike[str]) -> None:
    """Write a figure whole or not at all, in the format that its suffix names."""
    kind = picture_format(path)
    with atomic_output(path) as temporary:
        figure.savefig(temporary, format=kind)
