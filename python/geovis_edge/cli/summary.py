"""geovis summary"""

from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console

from geovis_edge.cli.tables import figure, print_json, print_line, print_table

if TYPE_CHECKING:
    from geovis_edge.evaluation.cycles import Cycle
    from geovis_edge.evaluation.summary import Activity

_HEADER = ("label", "target", "id", "count", "total", "%", "mean", "median", "min", "max", "cycle")
_ALIGN = "<<<>>>>>>>>"


def summary(
    timeline: Annotated[Path, typer.Argument(help="A result, labels, or a file of events.")],
    by_target: Annotated[bool, typer.Option("--by-target", help="A row for each target.")] = False,
    by_id: Annotated[bool, typer.Option("--by-id", help="A row for each person.")] = False,
    min_duration: Annotated[float, typer.Option(help="Leave out what is shorter, in seconds.")] = 0,
    objects: Annotated[bool, typer.Option("--objects", help="Show objects too.")] = False,
    steps: Annotated[
        str | None, typer.Option(metavar="A,B,C", help="List the cycles of these labels.")
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print everything as JSON.")] = False,
) -> None:
    """Count and time what happens in a timeline, or a file's events."""
    from geovis_edge.evaluation.summary import summarize

    order = [step.strip() for step in (steps or "").split(",") if step.strip()]
    result = summarize(
        timeline, by_target=by_target, by_id=by_id, min_duration=min_duration, steps=order
    )
    if json:
        print_json(result)
        return
    console = Console()
    if order:
        _print_cycles(console, result.cycles)
        return
    if result.events:
        print_table(console, ("rule", *_HEADER[1:]), map(_row, result.events), _ALIGN)
        print_line(console)
        print_line(console, "Times in seconds. Cycle: median from a start to the target's next.")
        return
    tables = {"People": result.people} | ({"Objects": result.objects} if objects else {})
    for name, activities in tables.items():
        print_line(console, name if activities else f"{name}: no segments.", "bold")
        print_table(console, _HEADER, map(_row, activities), _ALIGN)
        print_line(console)
    if any(tables.values()):
        print_line(console, "Times in seconds. Cycle: median from a start to the same id's next.")


def _print_cycles(console: Console, cycles: Sequence["Cycle"]) -> None:
    rows = (
        (
            c.id,
            *(figure(value, 2) for value in (c.start, c.end, c.end - c.start)),
            *map(", ".join, (c.skipped, c.out_of_order, c.repeated)),
        )
        for c in cycles
    )
    header = ("id", "start", "end", "seconds", "skipped", "out of order", "repeated")
    print_table(console, header, rows, "<>>><<<")
    print_line(console)
    times = sorted(cycle.end - cycle.start for cycle in cycles if cycle.complete)
    spread = times and f": median {median(times):.2f} s, from {times[0]:.2f} to {times[-1]:.2f} s"
    print_line(console, f"{len(times)} of {len(cycles)} cycles were complete{spread or ''}.")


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
