"""The SQLite database: the events, and the messages that await delivery."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import msgspec

from geovis_edge.errors import InputError
from geovis_edge.serve.history.record import Record

APPLICATION_ID = int.from_bytes(b"GeoV", "big")
# Step N leads from schema version N to N + 1. Steps are added, and never changed.
MIGRATIONS = (
    """
    CREATE TABLE events (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        camera TEXT NOT NULL,
        label TEXT NOT NULL,
        target TEXT,
        start_time REAL NOT NULL,
        end_time REAL,
        json TEXT NOT NULL
    );
    CREATE INDEX events_by_end ON events (end_time);
    CREATE TABLE outbox (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        receiver TEXT NOT NULL,
        event_id TEXT NOT NULL REFERENCES events (id) ON DELETE CASCADE,
        message TEXT NOT NULL
    );
    CREATE INDEX outbox_by_receiver ON outbox (receiver, number);
    CREATE INDEX outbox_by_event ON outbox (event_id);
    """,
)
SCHEMA_VERSION = len(MIGRATIONS)
PAGE = 1000

_decode = msgspec.json.Decoder(Record).decode


class Query(msgspec.Struct, forbid_unknown_fields=True):
    """Which events to list. `after` and `before` bound the start; `cursor` goes on from a page."""

    camera: str | None = None
    label: str | None = None
    target: str | None = None
    after: float | None = None
    before: float | None = None
    cursor: Annotated[int, msgspec.Meta(ge=0, lt=1 << 62)] | None = None
    limit: Annotated[int, msgspec.Meta(ge=1, le=PAGE)] = 100


_CONDITIONS = {
    "camera": "camera = ?",
    "label": "label = ?",
    "target": "target = ?",
    "after": "start_time >= ?",
    "before": "start_time < ?",
    "cursor": "number < ?",
}


class Store:
    """Threads may share one. A write that fails raises `sqlite3.Error` and changes nothing."""

    def __init__(self, path: Path, receivers: Sequence[str] = ()) -> None:
        self.receivers, self._lock = receivers, threading.Lock()
        try:
            self._connection = sqlite3.connect(path, timeout=1, check_same_thread=False)
            try:
                self._migrate(path)
            except BaseException:
                self._connection.close()
                raise
        except sqlite3.Error as error:
            raise InputError(f"cannot open {path} as an event database: {error}.") from error

    def _migrate(self, path: Path) -> None:
        application, version, tables = (
            self._read(f"SELECT {value}")[0][0]
            for value in (
                "* FROM pragma_application_id",
                "* FROM pragma_user_version",
                "count(*) FROM sqlite_master",
            )
        )
        if tables and application != APPLICATION_ID:
            raise InputError(f"{path} is another program's database. Choose another path.")
        if version > SCHEMA_VERSION:
            raise InputError(
                f"{path} has schema version {version}, but this geovis-edge reads up to"
                f" {SCHEMA_VERSION}. Upgrade the package."
            )
        # Unlike a write-ahead log, a rollback journal lets the file be opened on a full disk.
        self._connection.executescript(
            "PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON"
        )
        for reached, step in enumerate(MIGRATIONS[version:], version + 1):
            self._connection.executescript(
                f"BEGIN; {step} PRAGMA application_id = {APPLICATION_ID};"
                f" PRAGMA user_version = {reached}; COMMIT"
            )

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def write(self, records: Iterable[Record]) -> None:
        """Store events as they now are. A start or an end also queues a message."""
        with self._transaction() as database:
            for r in records:
                known = database.execute("SELECT end_time FROM events WHERE id = ?", [r.id])
                is_news = known.fetchall() != [(r.end_time,)]
                target = None if r.target is None else str(r.target)
                text = msgspec.json.encode(r).decode()
                database.execute(
                    "INSERT INTO events (id, camera, label, target, start_time, end_time, json)"
                    " VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id)"
                    " DO UPDATE SET end_time = excluded.end_time, json = excluded.json",
                    (r.id, r.camera, r.label or "", target, r.start_time, r.end_time, text),
                )
                for receiver in self.receivers if is_news else ():
                    database.execute(
                        "INSERT INTO outbox (receiver, event_id, message) VALUES (?, ?, ?)",
                        (receiver, r.id, r.message().decode()),
                    )

    def open_events(self) -> list[Record]:
        rows = self._read("SELECT json FROM events WHERE end_time IS NULL ORDER BY number")
        return [_decode(text) for (text,) in rows]

    def find(self, query: Query) -> tuple[list[Record], int | None]:
        """A page of events, newest first, and the cursor of the next page if there is one."""
        given = {c: v for key, c in _CONDITIONS.items() if (v := getattr(query, key)) is not None}
        rows = self._read(
            f"SELECT number, json FROM events WHERE {' AND '.join(['1', *given])}"
            " ORDER BY number DESC LIMIT ?",
            *given.values(),
            query.limit + 1,
        )
        page = rows[: query.limit]
        return [_decode(text) for _, text in page], page[-1][0] if len(rows) > len(page) else None

    def undelivered(self, receiver: str, after: int) -> list[tuple[int, str]]:
        """The receiver's oldest messages with a number past `after`."""
        return self._read(
            "SELECT number, message FROM outbox WHERE receiver = ? AND number > ?"
            " ORDER BY number LIMIT 100",
            receiver,
            after,
        )

    def backlog(self, receiver: str) -> int:
        return int(self._read("SELECT count(*) FROM outbox WHERE receiver = ?", receiver)[0][0])

    def mark_delivered(self, receiver: str, through: int) -> None:
        with self._transaction() as database:
            database.execute(
                "DELETE FROM outbox WHERE receiver = ? AND number <= ?", (receiver, through)
            )

    def delete_ended_before(self, time: float) -> int:
        """Delete up to a page of the events that no receiver still waits for, and count them."""
        with self._transaction() as database:
            return database.execute(
                "DELETE FROM events WHERE number IN (SELECT number FROM events WHERE end_time < ?"
                " AND NOT EXISTS (SELECT 1 FROM outbox WHERE event_id = events.id"
                f" AND receiver IN ({', '.join('?' * len(self.receivers))})) LIMIT {PAGE})",
                (time, *self.receivers),
            ).rowcount

    def keep_newest(self, count: int) -> int:
        """Delete the older events that have ended, and count the messages lost with them."""
        older = (
            "FROM events WHERE +end_time IS NOT NULL"
            " AND number <= (SELECT max(number) FROM events) - ?"
        )
        with self._transaction() as database:
            lost = database.execute(
                f"DELETE FROM outbox WHERE event_id IN (SELECT id {older})", [count]
            ).rowcount
            database.execute(f"DELETE {older}", [count])
            return lost

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._connection:
            yield self._connection

    def _read(self, sql: str, *values: object) -> list[Any]:
        with self._lock:
            return self._connection.execute(sql, values).fetchall()
