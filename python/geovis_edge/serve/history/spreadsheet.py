"""The event history as CSV."""

import csv
import io
import time
from collections.abc import Iterator
from datetime import datetime, timezone, tzinfo
from typing import Literal

from msgspec.structs import asdict, replace

from geovis_edge.formats.spreadsheet import id_to_cell, name_to_cell
from geovis_edge.serve.history.filters import Query, time_zone
from geovis_edge.serve.history.store import Entry, Store

_ROWS_AT_ONCE = 250
# The mark at the start tells Excel that it is UTF-8.
_HEADER = (
    "\ufeffid,camera,person,label,target,start,end,seconds,confidence,end_reason,rule,mark\r\n"
)
_MARKS = {True: "true", False: "false", None: None}


class CsvQuery(Query):
    """With `tz`, the cells are for a spreadsheet in any language. Without, they are exact."""

    tz: str | None = None
    delimiter: Literal[",", ";"] = ","


def history_csv(store: Store, query: CsvQuery) -> Iterator[str]:
    """Every event that fits, a page at a time."""
    query = CsvQuery(**asdict(query))
    zone = None if query.tz is None else time_zone(query.tz)
    header = _HEADER.replace(",", query.delimiter)
    began = time.monotonic()
    for entries in store.pages(replace(query, limit=_ROWS_AT_ONCE)):
        text = io.StringIO()
        csv.writer(text, delimiter=query.delimiter).writerows(_row(e, zone) for e in entries)
        time.sleep(time.monotonic() - began)  # The cameras need the interpreter too.
        yield header + text.getvalue()
        header, began = "", time.monotonic()


def _row(e: Entry, zone: tzinfo | None) -> list[object]:
    seconds = None if e.end_time is None else round(e.end_time - e.start_time, 3)
    # A German spreadsheet takes 12.345 for twelve thousand, and 12.5 for a date.
    return [
        e.id,
        name_to_cell(e.camera),
        id_to_cell(e.person),
        e.label and name_to_cell(e.label),
        None if e.target is None else id_to_cell(e.target),
        _moment(e.start_time, zone),
        None if e.end_time is None else _moment(e.end_time, zone),
        seconds if zone is None or seconds is None else round(seconds),
        e.confidence if zone is None or e.confidence is None else f"{e.confidence:.0%}",
        e.end_reason,
        name_to_cell(e.rule),
        _MARKS[e.mark],
    ]


def _moment(moment: float, zone: tzinfo | None) -> str:
    if zone is None:
        return datetime.fromtimestamp(moment, timezone.utc).isoformat(timespec="milliseconds")
    return datetime.fromtimestamp(moment, zone).replace(tzinfo=None).isoformat(" ", "seconds")
