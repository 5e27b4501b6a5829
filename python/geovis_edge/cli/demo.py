"""geovis demo"""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from geovis_edge.cli.outputs import check_outputs
from geovis_edge.cli.tables import print_line
from geovis_edge.cli.terminal import print_timeline
from geovis_edge.runtime.events import Events
from geovis_edge.runtime.recognizer import Recognizer


def demo(
    plot: Annotated[Path | None, typer.Option(help="Draw the tabletop timeline.")] = None,
) -> None:
    """Label two scripted, synthetic scenes with the bundled models."""
    from geovis_edge.simulation.tabletop import tabletop_demo

    check_outputs([], plot=plot)
    clip, recognizer, console = tabletop_demo(), Recognizer("tabletop"), Console()
    timeline = recognizer.recognize(clip.tracks)
    print_line(console, 'A synthetic scene at a table, labelled by "tabletop"', "bold")
    print_timeline(timeline, clip.labels, truth_name="script", console=console)
    _show_lobby(console)
    if plot:
        from geovis_edge.plots.figure import save_figure
        from geovis_edge.plots.timeline import plot_timeline

        title = "A synthetic scene: its script, and what the model saw"
        save_figure(plot_timeline(timeline, clip.labels, truth_name="script", title=title), plot)


def _show_lobby(console: Console) -> None:
    from geovis_edge.simulation.lobby import lobby_demo

    lobby = lobby_demo()
    timeline = Recognizer("lobby").recognize(lobby.clip.tracks, lobby.clip.zones)
    print_line(console)
    print_line(console, 'A synthetic lobby with two machines, labelled by "lobby"', "bold")
    print_timeline(timeline, lobby.clip.labels, truth_name="script", console=console)
    print_line(console)
    for visit in Events().in_timeline(timeline):
        print_line(
            console,
            f"{visit.target} was in use for {visit.duration:.0f} s, from {visit.start:.0f} s",
        )
