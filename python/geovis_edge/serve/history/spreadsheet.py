"""The event history as CSV."""

import csv
import io
import time
from collections.abc import Iterator
from datetime import datetime, timezone, tzinfo
from typing import Literal

from msgspec.structs import replace

from geovis_edge.formats.spreadsheet import id_to_cell, name_to_cell
from geovis_edge.serve.history.filters import Query, time_zone
from geovis_edge.serve.history.store import Entry, Store

_ROWS_AT_ONCE = 250
_COLUMNS = "id camera person label target start end seconds {} end_reason rule mark"
_EXACT = _COLUMNS.format("confidence").split()
# LibreOffice takes a moment for a date only with a "T", and Excel only without: it has these two.
_LOCAL = [*_COLUMNS.format("confidence_percent").split(), "date", "time"]
_MARKS = {True: "true", False: "false", None: None}


class CsvQuery(Query):
    """With `tz`, the cells are for a spreadsheet in any language. Without, they are exact."""

    tz: str | None = None
    delimiter: Literal[",", ";"] = ","


def history_csv(store: Store, query: CsvQuery) -> Iterator[str]:
    """Every event that fits, a page at a time."""
    zone = None if query.tz is None else time_zone(query.tz)
    # The mark at the start tells Excel that it is UTF-8.
    header = f"\ufeff{query.delimiter.join(_LOCAL if zone else _EXACT)}\r\n"
    began = time.thread_time()
    for entries in store.pages(replace(query, limit=_ROWS_AT_ONCE)):
        text = io.StringIO()
        csv.writer(text, delimiter=query.delimiter).writerows(_row(e, zone) for e in entries)
        time.sleep(time.thread_time() - began)  # The cameras need the interpreter too.
        yield header + text.getvalue()
        header, began = "", time.thread_time()


def _row(e: Entry, zone: tzinfo | None) -> list[object]:
    start, confidence = _moment(e.start_time, zone), e.confidence
    seconds = None if e.end_time is None else round(e.end_time - e.start_time, 3)
    if zone:  # A German spreadsheet takes 12.345 for twelve thousand, and 0.9 for text.
        seconds = None if seconds is None else round(seconds)
        confidence = None if confidence is None else round(100 * confidence)
    return [
        e.id,
        name_to_cell(e.camera),
        id_to_cell(e.person),
        e.label and name_to_cell(e.label),
        None if e.target is None else id_to_cell(e.target),
        start,
        None if e.end_time is None else _moment(e.end_time, zone),
        seconds,
        confidence,
        e.end_reason,
        name_to_cell(e.rule),
        _MARKS[e.mark],
        *(start.split("T") if zone else ()),
    ]


def _moment(moment: float, zone: tzinfo | None) -> str:
    if zone is None:
        return datetime.fromtimestamp(moment, timezone.utc).isoformat(timespec="milliseconds")
    return datetime.fromtimestamp(moment, zone).replace(tzinfo=None).isoformat(timespec="seconds")
