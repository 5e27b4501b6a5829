"""Checking where a command will write, before its long work."""

from collections.abc import Iterable
from pathlib import Path

from geovis_edge.errors import InputError
from geovis_edge.formats.atomic import check_output


def check_outputs(
    inputs: Iterable[str | Path | None], *outputs: Path | None, plot: Path | None = None
) -> None:
    """Refuse an output that cannot be written or would replace an input, and an unknown plot."""
    taken = {Path(name).resolve() for name in inputs if name}
    for path in filter(None, (*outputs, plot)):
        if path.resolve() in taken:
            raise InputError(f"{path} is an input or another output. Give this one its own name.")
        check_output(path)
        taken.add(path.resolve())
    if plot:
        from geovis_edge.plots.figure import picture_format

        picture_format(plot)
