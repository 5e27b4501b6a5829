"""The stored events with their marks, and the messages that await delivery."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from geovis_edge.serve.history.counts import Ended, add_to_counts, remove_from_counts
from geovis_edge.serve.history.database import DatabaseFile
from geovis_edge.serve.history.filters import MARKS, NAMES, PAGE, Filter, Query
from geovis_edge.serve.history.record import Record

MOST_CHOICES = 5000
_ENTRIES = (
    "SELECT number, json, mark,"
    " EXISTS (SELECT 1 FROM evidence WHERE event_id = id AND form = 'replay'),"
    " EXISTS (SELECT 1 FROM evidence WHERE event_id = id AND form = 'picture') FROM events"
)
_HOURS = "FROM hours WHERE hour BETWEEN :after / 3600 - 1 AND :before / 3600 + 1"


class Entry(Record, frozen=True, kw_only=True):
    """An event as the history lists it."""

    mark: bool | None = None
    has_replay: bool = False
    has_picture: bool = False


class Message(NamedTuple):
    number: int
    event_id: str
    text: str


class Store(DatabaseFile):
    """A call that fails raises `DatabaseError`."""

    def __init__(self, path: Path, receivers: Sequence[str] = ()) -> None:
        super().__init__(path)
        self.receivers = receivers

    def write(self, records: Iterable[Record]) -> None:
        """Store events as they now are. A start or an end also queues a message."""
        ended: list[Ended] = []
        with self.writing() as database:
            for record in records:
                known = database.execute(
                    "SELECT kind, mark, end_time FROM events WHERE id = ?", [record.id]
                ).fetchone()
                kind, mark, end_time = known or (_kind(database, record), None, None)
                self._put(database, record, kind, is_new=not known)
                if end_time is None and record.end_time is not None and mark != 0:
                    ended.append((kind, record.start_time, record.end_time))
                for receiver in self.receivers if not known or end_time != record.end_time else ():
                    database.execute(
                        "INSERT INTO outbox (receiver, event_id, message) VALUES (?, ?, ?)",
                        (receiver, record.id, record.message().decode()),
                    )
            add_to_counts(database, ended)

    def _put(self, database: sqlite3.Connection, r: Record, kind: int, is_new: bool) -> None:
        state = r.end_time, msgspec.json.encode(r).decode(), self.uptime(), r.id
        if not is_new:
            database.execute(
                "UPDATE events SET end_time = ?, json = ?, uptime = ? WHERE id = ?", state
            )
            return
        number = database.execute(
            "INSERT INTO events (end_time, json, uptime, id, camera, rule, label, target, kind,"
            " start_time) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*state, *_names(r), kind, r.start_time),
        ).lastrowid
        database.execute(
            "INSERT INTO hours VALUES (?, ?, ?) ON CONFLICT (hour) DO UPDATE"
            " SET first = min(first, excluded.first), last = max(last, excluded.last)",
            (int(r.start_time / 3600), number, number),
        )

    def mark(self, id: str, mark: bool | None) -> None:
        """Say that an event was true or false. A false one leaves the counts."""
        with self.writing() as database:
            for before, kind, start, end in database.execute(
                "SELECT mark, kind, start_time, end_time FROM events"
                " WHERE id = ? AND end_time IS NOT NULL",
                [id],
            ).fetchall():
                if mark is False and before != 0:
                    remove_from_counts(database, (kind, start, end))
                elif mark is not False and before == 0:
                    add_to_counts(database, [(kind, start, end)])
            database.execute("UPDATE events SET mark = ? WHERE id = ?", (mark, id))

    def open_events(self) -> list[Record]:
        rows = self._rows("SELECT json FROM events WHERE end_time IS NULL ORDER BY number")
        return [msgspec.json.decode(text, type=Record) for (text,) in rows]

    def event(self, id: str) -> Entry | None:
        return next(map(_entry, self._rows(f"{_ENTRIES} WHERE id = ?", [id])), None)

    def find(self, query: Query) -> tuple[list[Entry], int | None]:
        """A page of events, newest first, and the cursor of the next page if there is one."""
        # The hours narrow the numbers down, and one index answers all the rest.
        conditions = [
            f"number >= (SELECT min(first) {_HOURS})",
            f"number <= min(:cursor - 1, (SELECT max(last) {_HOURS}))",
            "start_time >= :after AND start_time < :before",
        ]
        index = "NOT INDEXED"
        if query.names():
            index = "INDEXED BY events_by_kind"
            conditions.append(f"kind IN (SELECT kind FROM {query.kinds()})")
        if query.mark == "none":
            conditions.append("mark IS NULL")
        elif query.mark:
            index = "INDEXED BY events_by_mark"
            conditions.append(f"mark = {MARKS[query.mark]:d}")
        rows = self._rows(
            f"{_ENTRIES} WHERE number IN (SELECT number FROM events {index}"
            f" WHERE {' AND '.join(conditions)} ORDER BY number DESC LIMIT {query.limit + 1})"
            " ORDER BY number DESC",
            query.names()
            | {
                "after": -1e11 if query.after is None else query.after,
                "before": 1e11 if query.before is None else query.before,
                "cursor": 1 << 62 if query.cursor is None else query.cursor,
            },
        )
        page = rows[: query.limit]
        return list(map(_entry, page)), page[-1][0] if len(rows) > len(page) else None

    def pages(self, query: Query) -> Iterator[list[Entry]]:
        """Every event that fits. No read stays open between two pages."""
        while True:
            entries, cursor = self.find(query)
            yield entries
            if cursor is None:
                return
            query = replace(query, cursor=cursor)

    def choices(self, query: Filter) -> dict[str, list[str]]:
        """The names that events have or had. Of very many, the ones that came last."""
        newest = f"GROUP BY 1 ORDER BY max(kind) DESC LIMIT {MOST_CHOICES}"
        lists = (f"SELECT {key} FROM {query.kinds()} AND {key} NOT NULL {newest}" for key in NAMES)
        return {
            key: sorted(name for (name,) in self._rows(sql, query.names()))
            for key, sql in zip(NAMES, lists, strict=True)
        }

    def undelivered(self, receiver: str, after: int) -> list[Message]:
        """The receiver's oldest messages with a number past `after`."""
        rows = self._rows(
            "SELECT number, event_id, message FROM outbox WHERE receiver = ? AND number > ?"
            " ORDER BY number LIMIT 100",
            (receiver, after),
        )
        return [Message(*row) for row in rows]

    def backlog(self, receiver: str) -> int:
        return int(self._rows("SELECT count(*) FROM outbox WHERE receiver = ?", [receiver])[0][0])

    def settle(self, receiver: str, through: int, refused: Mapping[int, str]) -> None:
        """Take messages off the queue. The `refused` ones are set aside, each with its reason."""
        with self.writing() as database:
            database.executemany(
                "INSERT INTO set_aside SELECT number, receiver, event_id, message, ? FROM outbox"
                " WHERE number = ?",
                [(reason, number) for number, reason in refused.items()],
            )
            database.execute(
                "DELETE FROM outbox WHERE receiver = ? AND number <= ?", (receiver, through)
            )

    def set_aside(self) -> list[dict[str, Any]]:
        """The newest messages that were set aside."""
        rows = self._rows(
            f"SELECT receiver, reason, message FROM set_aside ORDER BY number DESC LIMIT {PAGE}"
        )
        return [
            {"receiver": receiver, "reason": reason, "message": msgspec.json.decode(message)}
            for receiver, reason, message in rows
        ]

    def count_set_aside(self, receiver: str) -> int:
        rows = self._rows("SELECT count(*) FROM set_aside WHERE receiver = ?", [receiver])
        return int(rows[0][0])

    def delete_older_than(self, seconds: float) -> int:
        """Delete up to a page of ended events that no receiver still waits for, and count them."""
        with self.writing() as database:
            return database.execute(
                "DELETE FROM events WHERE number IN (SELECT number FROM events WHERE uptime < ?"
                " AND +end_time IS NOT NULL AND NOT EXISTS (SELECT 1 FROM outbox"
                f" WHERE event_id = id AND +receiver IN ({', '.join('?' * len(self.receivers))}))"
                f" LIMIT {PAGE})",
                (self.uptime() - seconds, *self.receivers),
            ).rowcount

    def keep_newest(self, count: int) -> tuple[int, int]:
        """Delete up to a page of the older, ended events. Counts them, and the messages lost."""
        older = (
            "SELECT id FROM events WHERE +end_time IS NOT NULL"
            f" AND number <= (SELECT max(number) FROM events) - ? ORDER BY number LIMIT {PAGE}"
        )
        with self.writing() as database:
            lost = database.execute(f"DELETE FROM outbox WHERE event_id IN ({older})", [count])
            gone = database.execute(f"DELETE FROM events WHERE id IN ({older})", [count])
            return gone.rowcount, lost.rowcount

    def _rows(self, sql: str, values: Sequence[object] | Mapping[str, object] = ()) -> list[Any]:
        with self.reading() as database:
            return database.execute(sql, values).fetchall()


def _names(record: Record) -> tuple[str | None, ...]:
    target = None if record.target is None else str(record.target)
    return record.camera, record.rule, record.label, target


def _kind(database: sqlite3.Connection, record: Record) -> int:
    names = _names(record)
    find = "SELECT kind FROM kinds WHERE camera = ? AND rule = ? AND label IS ? AND target IS ?"
    for (kind,) in database.execute(find, names).fetchall():
        return int(kind)
    return database.execute("INSERT INTO kinds VALUES (NULL, ?, ?, ?, ?)", names).lastrowid or 0


def _entry(row: Sequence[Any]) -> Entry:
    _, text, mark, has_replay, has_picture = row
    return replace(
        msgspec.json.decode(text, type=Entry),
        mark=None if mark is None else bool(mark),
        has_replay=bool(has_replay),
        has_picture=bool(has_picture),
    )
