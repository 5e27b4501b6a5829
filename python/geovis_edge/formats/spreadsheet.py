"""Names that a spreadsheet leaves alone.

A spreadsheet runs `=...` as a formula, and turns `007`, `1-2` and `mar1` into numbers and dates.
Such a name is written behind an apostrophe, which reading takes off again.
"""

import csv
import re
from collections.abc import Iterable, Sequence

from geovis_edge.data.frame import Id
from geovis_edge.formats.atomic import PathLike, atomic_output

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t)?"
_CONVERTED = re.compile(
    rf"[\s=+\-@#\uff1d\uff0b\uff0d\uff20].*|.*\s|true|false"
    rf"|(?=.*\d)(?:[\W\d]|[et](?=[-+\d])|[ap]m$|{_MONTH}(?:t?ember|ober)?)+",
    re.IGNORECASE | re.DOTALL,
)
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")
_EXACT_DIGITS = 15


def _is_safe_integer(text: str) -> bool:
    return len(text) <= _EXACT_DIGITS and bool(_INTEGER.fullmatch(text))


def name_to_cell(name: str) -> str:
    """Guard a name that a spreadsheet would change."""
    at_risk = _CONVERTED.fullmatch(name.lstrip("'")) and not _is_safe_integer(name)
    return f"'{name}" if at_risk else name


def name_from_cell(cell: str) -> str:
    """Undo `name_to_cell`, and drop the spaces around a name that someone typed."""
    guarded = cell.startswith("'") and _CONVERTED.fullmatch(cell.lstrip("'"))
    return cell[1:] if guarded else cell.strip()


def id_to_cell(id: Id) -> str:
    """Like `name_to_cell`, and keeps the text "7" apart from the number 7."""
    return f"'{id}" if isinstance(id, str) and _is_safe_integer(id) else name_to_cell(str(id))


def id_from_cell(cell: str) -> Id:
    """Undo `id_to_cell`."""
    name = name_from_cell(cell)
    marked_as_text = cell.startswith("'") and _is_safe_integer(name)
    return name if marked_as_text else id_from_name(name)


def id_from_name(name: str) -> Id:
    """An integer if the text is exactly one: 7, but "007"."""
    return int(name) if _INTEGER.fullmatch(name) else name


def number_to_cell(value: float | None) -> str:
    """Six decimals at most, and an empty cell for None."""
    return "" if value is None else str(round(float(value), 6))


def write_table(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Write cells as CSV."""
    table = [header, *rows]
    # Excel takes a file for UTF-8 only when it starts with a byte-order mark.
    encoding = "utf-8" if all("".join(row).isascii() for row in table) else "utf-8-sig"
    with atomic_output(path) as draft, draft.open("w", encoding=encoding, newline="") as file:
        csv.writer(file).writerows(table)
