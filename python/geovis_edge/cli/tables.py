"""Results on standard output, in which users' text is never markup or a control code."""

import math
from collections.abc import Iterable, Sequence

import msgspec
from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

BOLD = Style(bold=True)


def printable(text: object) -> str:
    """Spell out line breaks and terminal escapes."""
    line = str(text)
    if line.isprintable():
        return line
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in line)


def figure(value: float | None, decimals: int = 1) -> str:
    """A number for a table, or a dash if there is none."""
    return "-" if value is None or math.isnan(value) else f"{value:.{decimals}f}"


def print_line(console: Console, text: str = "", style: str | None = None) -> None:
    """Print text as it is, leaving any wrapping to the terminal."""
    console.out(printable(text), style=style, highlight=False)


def print_table(
    console: Console, header: Sequence[str], rows: Iterable[Sequence[str]], align: str
) -> None:
    """Print aligned columns; `align` has a "<" or ">" for each. An empty column is dropped.

    rich's own table takes a millisecond a row, and cuts cells to fit 80 columns in a pipe.
    """
    columns = []
    for side, (name, *cells) in zip(align, zip(header, *rows, strict=True), strict=False):
        if any(cell not in ("", "-") for cell in cells):
            texts = [printable(cell) for cell in (name, *cells)]
            sizes = [cell_len(text) for text in texts]
            width = max(sizes)
            pad = str.ljust if side == "<" else str.rjust
            columns.append([pad(t, len(t) + width - n) for t, n in zip(texts, sizes, strict=True)])
    if columns:
        head, *body = ("  ".join(row).rstrip() for row in zip(*columns, strict=True))
        lines = [Segment(head, BOLD), Segment("\n".join(["", *body, ""]))]
        console.print(Segments(lines), crop=False)


def print_json(result: object) -> None:
    """Print a result as JSON, with null for NaN."""
    print(msgspec.json.format(msgspec.json.encode(result)).decode())
