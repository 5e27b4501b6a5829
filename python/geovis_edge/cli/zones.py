"""geovis zones"""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from geovis_edge.cli.inputs import Fps, Size, SkeletonName, read_input
from geovis_edge.cli.outputs import Force, check_outputs, save
from geovis_edge.cli.tables import figure, print_table
from geovis_edge.errors import InputError


def zones(
    tracks: Annotated[list[str], typer.Argument(help="Recordings of one fixed camera.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The zones file to write.")],
    plot: Annotated[Path | None, typer.Option(help="A picture of the numbered zones.")] = None,
    still: Annotated[Path | None, typer.Option(help="The camera's view, for the plot.")] = None,
    min_heat: Annotated[float, typer.Option(help="A zone's share of the hottest one's.")] = 0.08,
    min_seconds: Annotated[float, typer.Option(help="Of resting hands in a zone.")] = 5.0,
    min_touches: Annotated[int, typer.Option(help="Separate touches of a zone.")] = 3,
    force: Force = False,
    fps: Fps = None,
    size: Size = None,
    skeleton: SkeletonName = None,
) -> None:
    """Find the surfaces that people's hands use, in unlabelled tracks."""
    from geovis_edge.formats.zones import write_zones
    from geovis_edge.zones import mine_zones

    if still and not plot:
        raise InputError("--still is the background of the plot, so it needs --plot too.")
    check_outputs([*tracks, still], output, plot=plot)
    recordings = [read_input([name], fps, size, skeleton) for name in tracks]
    if any(getattr(recording, "live", False) for recording in recordings):
        raise InputError("a live camera never ends. Record its tracks first, then find the zones.")
    if plot:
        from geovis_edge.plots.figure import save_figure
        from geovis_edge.plots.zones import plot_zones, read_still

        background = read_still(still, recordings[0].size) if still else None
    mining = mine_zones(
        *recordings, min_heat=min_heat, min_seconds=min_seconds, min_touches=min_touches
    )
    if not mining.found:
        raise InputError(f"found no zone: {mining.why_none}")
    save(output, lambda path: write_zones(mining.zones, path), force)
    rows = (
        (f.zone.name, *(figure(x, 3) for x in f.zone.box), figure(f.seconds), str(f.touches))
        for f in mining.found
    )
    print_table(Console(), ("zone", "x1", "y1", "x2", "y2", "seconds", "touches"), rows, "<>>>>>>")
    if plot:
        picture = plot_zones(mining.zones, mining.size, mining.places, mining.weights, background)
        save_figure(picture, plot)
