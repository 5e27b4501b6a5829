"""geovis evaluate"""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from geovis_edge.cli.backend_options import Backend, Precision
from geovis_edge.cli.outputs import check_outputs
from geovis_edge.cli.tables import print_json
from geovis_edge.errors import InputError
from geovis_edge.runtime.recognizer import DEFAULT_MODEL


def evaluate(
    dataset: Annotated[Path, typer.Argument(help="A folder of tracks and their labels.")],
    model: Annotated[
        str,
        typer.Option(help="A bundled name or a file. {fold} in it stands for each fold's name."),
    ] = DEFAULT_MODEL,
    only: Annotated[
        list[str] | None, typer.Option(metavar="GROUP", help="Score this group only; repeatable.")
    ] = None,
    given_segments: Annotated[
        bool, typer.Option("--given-segments", help="Give the true boundaries; score the labels.")
    ] = False,
    shared_classes: Annotated[
        bool, typer.Option("--shared-classes", help="Score only classes that the model has.")
    ] = False,
    rename: Annotated[
        list[str] | None,
        typer.Option(metavar="THEIRS=OURS", help="Give a class the model's name; repeatable."),
    ] = None,
    backend: Backend = "auto",
    precision: Precision = "auto",
    plot: Annotated[Path | None, typer.Option(help="Draw people's confusion matrix.")] = None,
    json: Annotated[bool, typer.Option("--json", help="Print everything as JSON.")] = False,
) -> None:
    """Score a model against a dataset's labels."""
    from geovis_edge import evaluation
    from geovis_edge.cli.score_tables import print_report

    check_outputs([model], plot=plot)
    with Console(stderr=True).status("Scoring"):
        report = evaluation.evaluate(
            dataset,
            model,
            only or (),
            given_segments=given_segments,
            shared_classes=shared_classes,
            rename=dict(map(_two_names, rename or ())),
            backend=backend,
            precision=precision,
        )
    (print_json if json else print_report)(report)
    if plot:
        from geovis_edge.plots.confusion import plot_confusion
        from geovis_edge.plots.figure import save_figure

        confusion = (report.people if report.people.sequences else report.objects).confusion
        save_figure(plot_confusion(confusion.labels, confusion.frames), plot)


def _two_names(text: str) -> tuple[str, str]:
    theirs, _, ours = text.partition("=")
    if not theirs or not ours:
        raise InputError(f'--rename expects THEIRS=OURS, but got "{text}".')
    return theirs, ours
