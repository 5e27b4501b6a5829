"""Writes events to the store on a thread of its own, so that no camera waits for the disk."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from math import inf

from msgspec.structs import replace

from geovis_edge.errors import GeoVisError
from geovis_edge.serve.history.database import DatabaseError
from geovis_edge.serve.history.evidence import Evidence
from geovis_edge.serve.history.filters import PAGE
from geovis_edge.serve.history.record import Record
from geovis_edge.serve.history.store import Store
from geovis_edge.serve.problems import Problems
from geovis_edge.serve.settings import Database

MOST_WAITING = 100_000
_WRITE_SECONDS, _RETRY_SECONDS, _PRUNE_SECONDS = 0.1, 1.0, 60.0
_LAST_EVIDENCE_SECONDS = 2.0
_CLOCK_JUMP = 2.0
_DAY = 86400.0


class Recorder:
    """While the store cannot be written, events wait in memory."""

    def __init__(
        self,
        store: Store,
        settings: Database,
        problems: Problems,
        stored: Callable[[], None],
        evidence: Evidence,
    ) -> None:
        self._store, self._settings, self._problems = store, settings, problems
        self._stored, self._evidence = stored, evidence
        self._lock = threading.Lock()
        # An ongoing event's newer state takes the place of its older one.
        self.waiting: dict[tuple[str, bool], Record] = {}
        self.lost = self._evidence_lost = 0
        self._open: set[str] = set()
        self._boot_time = time.time() - time.monotonic()
        self._next_prune = -inf
        self._has_recovered, self._fault = False, ""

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
        while not stopping.wait(_WRITE_SECONDS if self.work() else _RETRY_SECONDS):
            pass
        deadline = time.monotonic() + _LAST_EVIDENCE_SECONDS
        while self.work() and self._evidence.waiting and time.monotonic() < deadline:
            pass
        with suppress(DatabaseError), self._store.writing():
            pass  # Saves the uptime.

    def check_all_stored(self) -> None:
        """After the stop, whether or not the thread has come to its end."""
        if self.waiting:
            cause = self._fault or "the disk did not answer."
            raise GeoVisError(f"{len(self.waiting)} starts and ends of events are lost: {cause}")

    def work(self) -> bool:
        """Do what is due, and say whether the database took it."""
        self._watch_clock()
        try:
            self._recover()
            try:
                self._prune()
            finally:
                self._flush()
            self._evidence.save()
        except DatabaseError as error:
            self._fault = str(error)
            waiting = f"{len(self.waiting)} starts and ends wait in memory."
            self._problems.report("database", f"{error} {waiting}")
            return False
        else:
            self._fault = ""
            self._problems.resolve("database")
            return True
        finally:
            self._pack_evidence()

    def _recover(self) -> None:
        """End the events that a killed service left open."""
        if not self._has_recovered:
            if left := self._store.open_events():
                self._store.write(
                    replace(r, end_time=r.last_seen, end_reason="interrupted") for r in left
                )
                self._stored()
            self._has_recovered = True

    def _flush(self) -> None:
        while self.waiting:
            with self._lock:
                batch = dict(islice(self.waiting.items(), PAGE))
            self._store.write(batch.values())
            with self._lock:
                for key, record in batch.items():
                    if self.waiting[key] is record:
                        del self.waiting[key]
            self._stored()
            if len(batch) < PAGE:
                return

    def _prune(self) -> None:
        """A page at a time, and at once again if there is more or if it failed."""
        if (now := time.monotonic()) < self._next_prune:
            return
        surplus, lost = self._store.keep_newest(self._settings.max_events)
        if lost:
            self._lose(lost, "database.max_events was reached before they were delivered")
        if max(surplus, self._store.delete_older_than(self._settings.retain_days * _DAY)) < PAGE:
            self._next_prune = now + _PRUNE_SECONDS

    def _pack_evidence(self) -> None:
        self._evidence.pack()
        if self._evidence_lost < self._evidence.lost:
            self._evidence_lost = self._evidence.lost
            text = f"{self._evidence_lost} replays and snapshots came faster than they were stored."
            self._problems.report("evidence", text, lasting=_DAY)

    def _lose(self, count: int, reason: str) -> None:
        self.lost += count
        self._problems.report("lost", f"{self.lost} messages so far: {reason}.", lasting=_DAY)

    def _watch_clock(self) -> None:
        before, wall, now = time.monotonic(), time.time(), time.monotonic()
        if now - before > _CLOCK_JUMP / 4:
            return  # The thread was held up between the readings.
        jump, self._boot_time = wall - now - self._boot_time, wall - now
        if abs(jump) > _CLOCK_JUMP:
            text = f"the wall clock jumped by {jump:+.0f} s. New events take the new time."
            self._problems.report("clock", text, lasting=600)
