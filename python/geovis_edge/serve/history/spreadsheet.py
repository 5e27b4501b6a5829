"""The event history as CSV."""

import csv
import io
import time
from collections.abc import Iterator
from datetime import datetime, timezone

from msgspec.structs import replace

from geovis_edge.formats.spreadsheet import id_to_cell, name_to_cell
from geovis_edge.serve.history.record import Record
from geovis_edge.serve.history.store import Query, Store

_ROWS_AT_ONCE = 250
_HEADER = "\ufeffid,camera,person,label,target,start,end,seconds,confidence,end_reason\r\n"


def history_csv(store: Store, query: Query) -> Iterator[str]:
    """Every event that fits, a page at a time. The mark at the start tells Excel it is UTF-8."""
    header, query = _HEADER, replace(query, limit=_ROWS_AT_ONCE)
    while True:
        began = time.thread_time()
        records, query.cursor = store.find(query)
        text = io.StringIO()
        csv.writer(text).writerows(map(_row, records))
        time.sleep(time.thread_time() - began)  # The cameras need the interpreter too.
        yield header + text.getvalue()
        if query.cursor is None:
            return
        header = ""


def _row(r: Record) -> list[object]:
    return [
        r.id,
        name_to_cell(r.camera),
        id_to_cell(r.person),
        name_to_cell(r.label or ""),
        None if r.target is None else id_to_cell(r.target),
        _iso(r.start_time),
        None if r.end_time is None else _iso(r.end_time),
        None if r.end_time is None else round(r.end_time - r.start_time, 3),
        r.confidence,
        r.end_reason,
    ]


def _iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, timezone.utc).isoformat(timespec="milliseconds")
