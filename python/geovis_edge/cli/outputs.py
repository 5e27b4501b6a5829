"""Checking where a command will write, before its long work."""

from collections.abc import Iterable
from pathlib import Path

from geovis_edge.formats.atomic import check_output


def check_outputs(
    inputs: Iterable[str | Path | None], *outputs: Path | None, plot: Path | None = None
) -> None:
    """Refuse an output that cannot be written or would replace an input, and an unknown plot."""
    taken = [name for name in inputs if name]
    for path in filter(None, (*outputs, plot)):
        check_output(path, taken)
        taken.append(path)
    if plot:
        from geovis_edge.plots.figure import picture_format

        picture_format(plot)
