"""A timeline in the terminal: a table of people's segments, then a bar for each person."""

import math
import string
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

from rich.console import Console
from rich.text import Text

from geovis_edge.cli.tables import figure, print_line, print_table, printable
from geovis_edge.data.event import Event
from geovis_edge.data.timeline import Segment, Timeline
from geovis_edge.plots.lanes import Clock, Lanes, lay_out

MOST_ROWS = 60
"""On a terminal. A pipe gets every row."""
MOST_BARS = 12
WIDEST_NAME = 28
NARROWEST_BAR = 20
UNLABELLED = "."
_SYMBOLS = string.ascii_letters + string.digits


def print_timeline(
    timeline: Timeline,
    truth: Timeline | None = None,
    *,
    truth_name: str = "truth",
    console: Console | None = None,
) -> None:
    """Show people's segments, each person's bar beneath that of `truth` if there is one."""
    console = console or Console()
    lanes = lay_out(timeline, truth, MOST_BARS, objects=False)
    people = [segment for segment in timeline if segment.entity == "person"]
    if people:
        _print_segments(console, people, lanes.clock)
    else:
        print_line(console, "No person was labelled.")
    if lanes.shown:
        print_line(console)
        _print_bars(console, lanes, None if truth is None else truth_name)


def print_events(events: Sequence[Event]) -> None:
    """Show a table of events."""
    console = Console()
    print_line(console)
    if not events:
        print_line(console, "No rule held.")
    rows = (
        (
            event.rule,
            figure(event.start, 2),
            figure(event.end, 2),
            "" if event.target is None else str(event.target),
            " ".join(map(str, event.person_ids)),
        )
        for event in events
    )
    print_table(console, ("event", "start", "end", "target", "people"), rows, "<>><<")


def _print_segments(console: Console, segments: list[Segment], clock: Clock) -> None:
    shown = segments[:MOST_ROWS] if console.is_terminal else segments
    origin = clock.origin
    if origin:
        print_line(console, f"Times are {clock.caption()}.")
    rows = (
        (
            str(s.id),
            figure(s.start - origin, 2),
            "open" if s.end is None else figure(s.end - origin, 2),
            s.label,
            "" if s.target is None else str(s.target),
            figure(s.confidence, 2),
        )
        for s in shown
    )
    print_table(
        console, ("person", "start", "end", "label", "target", "confidence"), rows, "<>><<>"
    )
    if more := len(segments) - len(shown):
        print_line(console, f"... and {more:,} more. A pipe or --output gets them all.", "dim")


def _print_bars(console: Console, lanes: Lanes, truth_name: str | None) -> None:
    bars: list[tuple[Text, list[Segment]]] = []
    for lane in lanes.shown:
        name = Text(printable(lane.name))
        name.truncate(WIDEST_NAME, overflow="ellipsis")
        if truth_name is not None:
            bars.append((name + f" {printable(truth_name)}", lane.truth))
            name += " model"
        bars.append((name, lane.segments))
    margin = max(name.cell_len for name, _ in bars) + 2
    width = max(console.width - margin, NARROWEST_BAR)
    symbols = _symbols(lanes.colours)
    styles = {label: f"black on {colour}" for label, colour in lanes.colours.items()}
    coloured = console.color_system in ("256", "truecolor") and not console.no_color

    for line, segments in bars:
        line.pad_right(margin - line.cell_len)
        for label, run in groupby(_cells(segments, lanes.clock, width)):
            length = len(list(run))
            if label is None:
                line.append(UNLABELLED * length, "dim")
            elif coloured:
                text = printable(label)
                fits = text.isascii() and len(text) < length
                line.append((text if fits else symbols[label]).ljust(length), styles[label])
            else:
                line.append(symbols[label] * length, styles[label])
        console.print(line, soft_wrap=True)

    clock = lanes.clock
    first, last = (f"{time - clock.origin:.1f} s" for time in (clock.start, clock.end))
    print_line(console, " " * margin + first + last.rjust(width - len(first)), "dim")
    if lanes.left_out:
        print_line(console, f"... and {lanes.left_out:,} more, each seen for less time.", "dim")
    keys = (
        Text.assemble((symbol, styles[label]), f"={printable(label)}")
        for label, symbol in symbols.items()
    )
    console.print(Text("  ").join(keys))


def _symbols(labels: Iterable[str]) -> dict[str, str]:
    """One character for each label, taken from its own where possible."""
    symbols: dict[str, str] = {}
    free = set(_SYMBOLS)
    for label in labels:
        wishes = label[:1] + label[:1].swapcase() + label + _SYMBOLS
        symbols[label] = next((letter for letter in wishes if letter in free), "?")
        free.discard(symbols[label])
    return symbols


def _cells(segments: Sequence[Segment], clock: Clock, width: int) -> list[str | None]:
    """The label with the most time in each of `width` equal stretches."""
    shares: list[dict[str, float]] = [defaultdict(float) for _ in range(width)]
    scale, offset = width / (clock.end - clock.start), clock.start - clock.origin
    for segment in segments:
        start, end = (round((time - offset) * scale, 6) for time in clock.span(segment))
        for cell in range(int(start), min(math.ceil(end), width)):
            shares[cell][segment.label] += min(end, cell + 1) - max(start, cell)
    return [max(cell, key=cell.__getitem__, default=None) for cell in shares]
