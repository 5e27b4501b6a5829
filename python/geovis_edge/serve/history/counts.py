"""How many events each hour or day had, and how long they took.

A median needs every duration, and a time zone may start its hours at any quarter. So each ended
event leaves twelve bytes that outlive it. They lie in arrays, since SQLite would need a second to
hand over a million rows.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, time, timedelta, tzinfo
from itertools import pairwise
from math import ceil, floor
from typing import Any, Literal

import numpy as np
from msgspec import Struct, json
from numpy.typing import NDArray

from geovis_edge.errors import InputError
from geovis_edge.serve.history.filters import Filter, time_zone

MOST_ROWS = 250_000
_ENTRY = np.dtype([("kind", "<u4"), ("quarter", "<i4"), ("milliseconds", "<u4")])
# Adding an entry rewrites its part. But reading waits for the cameras' turn at each row.
_PART_BYTES = 4096 * _ENTRY.itemsize
_QUARTER, _HOUR, _DAY = 900, 4, 96  # In seconds, and then in quarters.
_GROUPS = ("camera", "rule", "target")

Ended = tuple[int, float, float]
"""An event's kind, start and end."""


class CountQuery(Filter):
    tz: str = "UTC"
    per: Literal["hour", "day", "all"] = "day"
    by: str = ",".join(_GROUPS)


class Count(Struct, gc=False):
    """The events of one group that began in one period. Durations are seconds."""

    start: str
    start_time: int
    end_time: int
    camera: str | None
    rule: str | None
    target: str | None
    count: int
    total: float
    median: float
    longest: float


def add_to_counts(database: sqlite3.Connection, events: Iterable[Ended]) -> None:
    entries = _entries(events)
    days = entries["quarter"] // _DAY
    for day in np.unique(days).tolist():
        part, data = database.execute(
            "SELECT max(part), ifnull(entries, x'') FROM counts"
            " WHERE part = (SELECT max(part) FROM counts WHERE day = ?)",
            [day],
        ).fetchone()
        data += entries[days == day].tobytes()
        for start in range(0, len(data), _PART_BYTES):
            row = None if start else part, day, data[start : start + _PART_BYTES]
            database.execute("REPLACE INTO counts VALUES (?, ?, ?)", row)


def remove_from_counts(database: sqlite3.Connection, event: Ended) -> None:
    [entry] = _entries([event])
    day = int(entry["quarter"]) // _DAY
    parts = database.execute("SELECT part, entries FROM counts WHERE day = ?", [day]).fetchall()
    for part, data in parts:
        entries = np.frombuffer(data, _ENTRY)
        if len(places := np.flatnonzero(entries == entry)):
            rest = np.delete(entries, places[0]).tobytes()
            database.execute("UPDATE counts SET entries = ? WHERE part = ?", (rest, part))
            return


def count(database: sqlite3.Connection, query: CountQuery) -> list[Count]:
    """In order of time, and then of the groups' names."""
    zone = time_zone(query.tz)
    first = -(1 << 30) if query.after is None else floor(query.after / _QUARTER)
    last = 1 << 30 if query.before is None else ceil(query.before / _QUARTER) - 1
    parts = database.execute(
        "SELECT day, entries FROM counts WHERE day BETWEEN ? AND ? ORDER BY day",
        (first // _DAY, last // _DAY),
    ).fetchall()
    entries = np.frombuffer(b"".join([data for _, data in parts]), _ENTRY)
    names, group_of_kind = _groups(database, query)
    groups = group_of_kind[entries["kind"]]
    quarters, milliseconds = entries["quarter"], entries["milliseconds"]
    wanted = (groups >= 0) & (quarters >= first) & (quarters <= last)
    if not wanted.all():
        groups, quarters, milliseconds = (a[wanted] for a in (groups, quarters, milliseconds))
    if not len(groups):
        return []
    if query.per == "all":
        edges = [int(quarters.min()), int(quarters.max()) + 1]
    else:
        edges = _edges({day for day, _ in parts}, zone, query.per == "hour")
    if len(edges) * len(names) >= 1 << 31:
        raise _too_many()
    period_of_quarter = np.repeat(np.arange(len(edges) - 1, dtype=np.int32), np.diff(edges))
    cells, *figures = _figures(
        period_of_quarter[quarters - edges[0]] * len(names) + groups, milliseconds
    )
    periods, groups = (a.tolist() for a in np.divmod(cells, len(names)))
    spans = {
        p: (_local(edges[p], zone).isoformat(), edges[p] * _QUARTER, edges[p + 1] * _QUARTER)
        for p in set(periods)
    }
    rows = zip(periods, groups, zip(*(a.tolist() for a in figures), strict=True), strict=True)
    return [Count(*(spans[period] + names[group] + values)) for period, group, values in rows]


def _entries(events: Iterable[Ended]) -> NDArray[np.void]:
    rows = [
        (kind, int(start // _QUARTER), min(max(round(1000 * (end - start)), 0), (1 << 32) - 1))
        for kind, start, end in events
    ]
    return np.array(rows, _ENTRY)


def _groups(
    database: sqlite3.Connection, query: CountQuery
) -> tuple[list[tuple[Any, ...]], NDArray[np.int32]]:
    """Each group's names, and for each kind its group, or -1 if it is not asked for."""
    by = {key.strip() for key in query.by.split(",")} - {""}
    if unknown := by.difference(_GROUPS):
        raise InputError(f'by may list {", ".join(_GROUPS)}, but has "{min(unknown)}".')
    columns = ", ".join(
        f"{key if key in by else 'NULL'} AS {a}" for key, a in zip(_GROUPS, "abc", strict=True)
    )
    [(newest, as_one_row)] = database.execute(
        "SELECT (SELECT ifnull(max(kind), 0) FROM kinds), json_group_array(json_array(k, a, b, c))"
        f" FROM (SELECT kind AS k, {columns} FROM {query.kinds()} ORDER BY a, b, c)",
        query.names(),
    )
    kinds = json.decode(as_one_row, type=list[tuple[Any, ...]])
    numbers: dict[tuple[Any, ...], int] = {}
    group_of_kind = np.full(newest + 1, -1, np.int32)
    group_of_kind[[row[0] for row in kinds]] = [
        numbers.setdefault(row[1:], len(numbers)) for row in kinds
    ]
    return list(numbers), group_of_kind


def _figures(cells: NDArray[np.int32], milliseconds: NDArray[np.uint32]) -> list[NDArray[Any]]:
    """The cells that occur, and the number, total, median and longest of each. One sort does it."""
    keys = cells.astype(np.int64)
    keys <<= 32
    keys |= milliseconds
    keys.sort()
    cells, lengths = (keys >> 32).astype(np.int32), keys & 0xFFFF_FFFF
    starts = np.concatenate([[0], np.flatnonzero(cells[1:] != cells[:-1]) + 1])
    if len(starts) > MOST_ROWS:
        raise _too_many()
    sizes = np.diff(starts, append=len(keys))
    middles = lengths[starts + (sizes - 1) // 2] + lengths[starts + sizes // 2]
    totals, longest = np.add.reduceat(lengths, starts), lengths[starts + sizes - 1]
    return [cells[starts], sizes, totals / 1000, middles / 2000, longest / 1000]


def _too_many() -> InputError:
    return InputError(
        f"an answer may have {MOST_ROWS:,} rows. Ask for a shorter time, per=day, or less in by."
    )


def _edges(days: Iterable[int], zone: tzinfo, hourly: bool) -> list[int]:
    """The quarters at which local days or hours begin, around the given days of UTC."""
    epoch = date(1970, 1, 1)
    near = sorted({day + shift for day in days for shift in (-1, 0, 1, 2)})
    midnights = sorted({_midnight(epoch + timedelta(day), zone) for day in near})
    if not hourly:
        return midnights
    return [*(edge for day in pairwise(midnights) for edge in _hours(day, zone)), midnights[-1]]


def _midnight(day: date, zone: tzinfo) -> int:
    return int(datetime.combine(day, time(), zone).timestamp() // _QUARTER)


def _hours(day: Sequence[int], zone: tzinfo) -> Iterator[int]:
    start, end = day
    yield start
    if end - start == _DAY:
        yield from range(start + _HOUR, end, _HOUR)
    elif end - start < 2 * _DAY:  # The clocks change. A longer stretch has no events.
        for quarter in range(start + 1, end):
            before, now = _local(quarter - 1, zone), _local(quarter, zone)
            if (before.hour, before.utcoffset()) != (now.hour, now.utcoffset()):
                yield quarter


def _local(quarter: int, zone: tzinfo) -> datetime:
    return datetime.fromtimestamp(quarter * _QUARTER, zone)
