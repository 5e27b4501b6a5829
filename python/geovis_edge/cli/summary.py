"""geovis summary"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console

from geovis_edge.cli.tables import figure, print_json, print_line, print_table

if TYPE_CHECKING:
    from geovis_edge.evaluation.summary import Activity

_HEADER = ("label", "target", "id", "count", "total", "%", "mean", "median", "min", "max", "cycle")


def summary(
    timeline: Annotated[Path, typer.Argument(help="A timeline file: a result, or labels.")],
    by_target: Annotated[bool, typer.Option("--by-target", help="A row for each target.")] = False,
    by_id: Annotated[bool, typer.Option("--by-id", help="A row for each person.")] = False,
    min_duration: Annotated[float, typer.Option(help="Leave out what is shorter, in seconds.")] = 0,
    objects: Annotated[bool, typer.Option("--objects", help="Show objects too.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Print everything as JSON.")] = False,
) -> None:
    """Count and time what happens in a timeline."""
    from geovis_edge.evaluation.summary import summarize

    result = summarize(timeline, by_target=by_target, by_id=by_id, min_duration=min_duration)
    if json:
        print_json(result)
        return
    console = Console()
    tables = {"People": result.people} | ({"Objects": result.objects} if objects else {})
    for name, activities in tables.items():
        print_line(console, name if activities else f"{name}: no segments.", "bold")
        print_table(console, _HEADER, map(_row, activities), "<<<>>>>>>>>")
        print_line(console)
    if any(tables.values()):
        print_line(console, "Times in seconds. Cycle: median from a start to the same id's next.")


def _row(activity: "Activity") -> list[str]:
    duration = activity.duration
    seconds = (duration.mean, duration.median, duration.shortest, duration.longest)
    return [
        activity.label,
        activity.target or "",
        activity.id or "",
        str(activity.count),
        figure(activity.seconds),
        figure(activity.share),
        *(figure(value, 2) for value in seconds),
        figure(activity.cycle.median if activity.cycle else None, 2),
    ]
