"""The SQLite file: one writer, readers that never hold it up, and faults in plain words."""

import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from geovis_edge.errors import InputError
from geovis_edge.serve.history.schema import checked_version, migrate

_NEARLY_FULL = 1 << 20
_FULL = "the disk is full"
# By SQLite's words, since Python 3.10 does not give its codes.
_PASSING_CAUSES = {
    "is locked": "another program has locked it",
    "disk is full": _FULL,
    "disk I/O": "the disk gave an error, or a quota or size limit is reached",
}
_CAUSES = _PASSING_CAUSES | {
    "readonly": "the service may not write to it, or to its folder",
    "unable to open": "it cannot be opened",
    "malformed": "the file is damaged",
    "not a database": "it is not a database",
}
_WRITER = (
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
    f"PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = {8 << 20}"
)


class DatabaseError(OSError):
    """The file cannot be read or written now. Nothing was changed."""


class DatabaseFile:
    """Threads may share one. On a full disk, or under a lock, it opens as soon as it can."""

    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, threading.Lock()
        self._writer: sqlite3.Connection | None = None
        self._idle_readers: list[sqlite3.Connection] = []
        self._started = 0.0
        self._is_closed = False
        try:
            self._open()
        except sqlite3.Error as error:
            if not any(words in str(error) for words in _PASSING_CAUSES):
                raise InputError(f"cannot use {path} for events: {self._cause(error)}.") from error

    def uptime(self) -> float:
        """The seconds that services have run on this file. Ages go by it, not by the wall clock."""
        return time.monotonic() - self._started

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction."""
        with self._explained("write"), self._lock, self._open() as writer:
            writer.execute("BEGIN IMMEDIATE")
            yield writer
            writer.execute("UPDATE uptime SET seconds = ?", [self.uptime()])

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A connection that no other thread has meanwhile."""
        with self._explained("read"):
            try:
                reader = self._idle_readers.pop()
            except IndexError:
                with self._lock:
                    self._open()
                reader = self._connect("ro")
            try:
                yield reader
            finally:
                self._idle_readers.append(reader)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            while self._idle_readers:
                self._idle_readers.pop().close()
            if self._writer:
                self._writer.close()

    def _open(self) -> sqlite3.Connection:
        if self._is_closed:
            raise DatabaseError("the service is stopping.")
        if self._writer is None:
            writer = self._connect("rwc")
            try:
                version = checked_version(writer, self.path)
                migrate(writer, version)  # First, or the log would take a copy of everything.
                writer.executescript(_WRITER)
                [(lived,)] = writer.execute("SELECT seconds FROM uptime")
            except BaseException:
                writer.close()
                raise
            self._writer, self._started = writer, time.monotonic() - lived
        return self._writer

    def _connect(self, mode: str) -> sqlite3.Connection:
        address = f"{self.path.absolute().as_uri()}?mode={mode}"
        return sqlite3.connect(address, timeout=1, check_same_thread=False, uri=True)

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise DatabaseError(f"cannot {action} {self.path}: {self._cause(error)}.") from error

    def _cause(self, error: sqlite3.Error) -> str:
        with suppress(OSError):
            if "disk" in str(error) and shutil.disk_usage(self.path.parent).free < _NEARLY_FULL:
                return _FULL
        return next((cause for words, cause in _CAUSES.items() if words in str(error)), str(error))
