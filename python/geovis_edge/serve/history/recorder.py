"""Writes events to the store on a thread of its own, so that no camera waits for the disk."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable
from itertools import islice
from math import inf

from msgspec.structs import replace

from geovis_edge.serve.history.record import Record
from geovis_edge.serve.history.store import PAGE, Store
from geovis_edge.serve.problems import Problems
from geovis_edge.serve.settings import Database

MOST_WAITING = 100_000
_WRITE_SECONDS, _RETRY_SECONDS, _PRUNE_SECONDS = 0.1, 1.0, 60.0
_CLOCK_JUMP = 2.0
# After a jump the clock may be wrong, and would take the whole history for old.
_CLOCK_DOUBT = _DAY = 86400.0

logger = logging.getLogger(__name__)


class Recorder:
    """While the store cannot be written, events wait in memory."""

    def __init__(
        self, store: Store, settings: Database, problems: Problems, stored: Callable[[], None]
    ) -> None:
        self._store, self._settings, self._problems = store, settings, problems
        self._stored = stored
        self._lock = threading.Lock()
        # An ongoing event's newer state takes the place of its older one.
        self.waiting: dict[tuple[str, bool], Record] = {}
        self.lost = 0
        self._open: set[str] = set()
        self._boot_time = time.time() - time.monotonic()
        self._next_prune = self._clock_trusted = -inf
        for record in store.open_events():
            self.add(replace(record, end_time=record.last_seen, end_reason="interrupted"))

    def add(self, record: Record) -> None:
        """Take an event's start, progress or end. Past the limit, new events are lost whole."""
        is_end = record.end_time is not None
        with self._lock:
            if len(self.waiting) < MOST_WAITING or record.id in self._open:
                self.waiting[record.id, is_end] = record
                (self._open.discard if is_end else self._open.add)(record.id)
            elif is_end:
                self._lose(2, "too many waited for the database")

    def run(self, stopping: threading.Event) -> None:
        while not stopping.wait(
            _RETRY_SECONDS if "database" in self._problems.current() else _WRITE_SECONDS
        ):
            self.work()
        self.work()
        if self.waiting:
            logger.error("database: %d starts and ends were never stored.", len(self.waiting))

    def work(self) -> None:
        """Do what is due."""
        self._watch_clock()
        try:
            try:
                self._prune()
            finally:
                self._flush()
        except sqlite3.Error as error:
            self._problems.report(
                "database",
                f"cannot write {self._settings.path}: {error}. Is the disk full?"
                f" {len(self.waiting)} starts and ends wait in memory.",
                lasting=_PRUNE_SECONDS,
            )

    def _flush(self) -> None:
        while self.waiting:
            with self._lock:
                batch = dict(islice(self.waiting.items(), PAGE))
            self._store.write(batch.values())
            with self._lock:
                for key, record in batch.items():
                    if self.waiting[key] is record:
                        del self.waiting[key]
            self._problems.resolve("database")
            self._stored()

    def _prune(self) -> None:
        now = time.monotonic()
        if now < self._next_prune:
            return
        self._next_prune = now + _PRUNE_SECONDS
        if lost := self._store.keep_newest(self._settings.max_events):
            self._lose(lost, "database.max_events was reached before they were delivered")
        oldest = time.time() - self._settings.retain_days * _DAY
        if now >= self._clock_trusted and self._store.delete_ended_before(oldest) == PAGE:
            self._next_prune = now

    def _lose(self, count: int, reason: str) -> None:
        self.lost += count
        self._problems.report("lost", f"{self.lost} messages so far: {reason}.", lasting=_DAY)

    def _watch_clock(self) -> None:
        before, wall, now = time.monotonic(), time.time(), time.monotonic()
        if now - before > _CLOCK_JUMP / 4:
            return  # The thread was held up between the readings.
        jump, self._boot_time = wall - now - self._boot_time, wall - now
        if abs(jump) > _CLOCK_JUMP:
            self._clock_trusted = now + _CLOCK_DOUBT
            text = f"the wall clock jumped by {jump:+.0f} s. Nothing is deleted for its age today."
            self._problems.report("clock", text, lasting=600)
