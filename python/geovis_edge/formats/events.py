"""Events as CSV: `rule,label,target,start,end,person_ids,confidence`."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path

from geovis_edge.data.event import Event
from geovis_edge.data.frame import Id
from geovis_edge.formats.atomic import PathLike
from geovis_edge.formats.numbers import Numbers
from geovis_edge.formats.spreadsheet import (
    id_from_cell,
    id_from_name,
    id_to_cell,
    name_from_cell,
    name_to_cell,
    number_to_cell,
    write_table,
)
from geovis_edge.formats.table import Table

COLUMNS = ("rule", "label", "target", "start", "end", "person_ids", "confidence")
REQUIRED = ("rule", "start", "end")


def is_event_file(path: Path) -> bool:
    """Whether a file is CSV with the header of events, and not that of a timeline."""
    table = Table.find(path, lambda keys: keys.issuperset(("start", "end")))
    return bool(table and "rule" in table.columns and "id" not in table.columns)


def read_events(path: PathLike) -> list[Event]:
    """Read events in the file's order."""
    rows = list(Table.with_columns(Path(path), REQUIRED))
    numbers = Numbers(rows, ("start", "end", "confidence"))
    return [
        Event(
            name_from_cell(row["label"]) or None,
            id_from_cell(row["target"]) if row["target"].strip() else None,
            *numbers.span(row, "start", row, "end"),
            _ids_from_cell(row["personids"]),
            row.name("rule"),
            numbers.share(row, "confidence") if row["confidence"].strip() else None,
        )
        for row in rows
    ]


def write_events(events: Iterable[Event], path: PathLike) -> None:
    """Write events that have ended. Several ids share a cell, with spaces between them."""
    rows = (
        (
            name_to_cell(event.rule),
            name_to_cell(event.label or ""),
            "" if event.target is None else id_to_cell(event.target),
            number_to_cell(event.start),
            number_to_cell(event.end),
            _ids_to_cell(event.person_ids),
            number_to_cell(event.confidence),
        )
        for event in events
    )
    write_table(path, COLUMNS, rows)


def _ids_to_cell(ids: Iterable[Id]) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=" ").writerow(ids)
    return name_to_cell(text.getvalue().removesuffix("\r\n"))


def _ids_from_cell(cell: str) -> tuple[Id, ...]:
    names = next(csv.reader([name_from_cell(cell)], delimiter=" "))
    return tuple(id_from_name(name) for name in names if name)
