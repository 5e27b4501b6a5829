"""geovis train"""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from geovis_edge.cli.outputs import check_outputs
from geovis_edge.cli.tables import print_line
from geovis_edge.errors import InputError


def train(
    dataset: Annotated[Path, typer.Argument(help="A folder of tracks and their labels.")],
    output: Annotated[Path, typer.Option(help="The model file to write.")],
    preset: Annotated[
        str | None, typer.Option(help="The network and its schedule.", show_default="geovis")
    ] = None,
    exclude: Annotated[list[str] | None, typer.Option(help="A group to leave out.")] = None,
    fold: Annotated[str | None, typer.Option(help="Use only this fold's training clips.")] = None,
    start_from: Annotated[str | None, typer.Option("--from", help="A model to fine-tune.")] = None,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the loss curves.")] = None,
) -> None:
    """Train a model on labelled clips. Run it again to go on after an interruption."""
    from geovis_edge import training
    from geovis_edge.plots.figure import save_figure
    from geovis_edge.plots.losses import plot_losses

    check_outputs([output, start_from], plot=plot)
    if malformed := [change for change in changes or () if "=" not in change]:
        raise InputError(f'--set needs KEY=VALUE, but got "{malformed[0]}".')
    try:
        trained = training.train(
            dataset,
            output,
            preset,
            exclude=exclude or (),
            fold=fold,
            start_from=start_from,
            settings=dict(change.split("=", 1) for change in changes or ()),
        )
    except KeyboardInterrupt:
        print_line(
            Console(stderr=True),
            f"Stopped before {output} was written. Repeat the command to resume.",
        )
        raise
    if plot:
        save_figure(plot_losses(trained.curves), plot)
    console = Console()
    print_line(console, f"Wrote {output}, with the labels {', '.join(trained.card.person_labels)}.")
    for name, score in trained.card.scores.items():
        print_line(console, f"{name}: {score}")
    if not trained.card.scores:
        print_line(console, "It has no score yet: run `geovis evaluate` on people it has not seen.")
