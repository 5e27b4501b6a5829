"""The event history as CSV."""

import csv
import io
from collections.abc import Iterator
from datetime import datetime, timezone

from msgspec.structs import replace

from geovis_edge.formats.spreadsheet import id_to_cell, name_to_cell
from geovis_edge.serve.record import Record
from geovis_edge.serve.store import PAGE, Query, Store

_HEADER = "\ufeffid,camera,person,label,target,start,end,seconds,confidence,end_reason\r\n"


def history_csv(store: Store, query: Query) -> Iterator[str]:
    """Every event that fits, a page at a time. The mark at the start tells Excel it is UTF-8."""
    yield _HEADER
    query = replace(query, limit=PAGE)
    while True:
        records, query.cursor = store.find(query)
        text = io.StringIO()
        csv.writer(text).writerows(map(_row, records))
        yield text.getvalue()
        if query.cursor is None:
            return


def _row(r: Record) -> list[object]:
    return [
        r.id,
        name_to_cell(r.camera),
        id_to_cell(r.person),
        name_to_cell(r.label),
        None if r.target is None else id_to_cell(r.target),
        _iso(r.start_time),
        None if r.end_time is None else _iso(r.end_time),
        None if r.end_time is None else round(r.end_time - r.start_time, 3),
        r.confidence,
        r.end_reason,
    ]


def _iso(time: float) -> str:
    return datetime.fromtimestamp(time, timezone.utc).isoformat(timespec="milliseconds")
