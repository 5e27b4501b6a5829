"""Takes stored messages to one receiver: in order, and each until it is acknowledged."""

import sqlite3
import threading
from collections.abc import Callable
from contextlib import suppress

from geovis_edge.serve.history.store import Store
from geovis_edge.serve.problems import Problems

FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 0.25, 8.0


class Delivery:
    """`send` returns once the receiver has a message, and otherwise raises `OSError`."""

    def __init__(
        self, name: str, send: Callable[[bytes], None], store: Store, problems: Problems
    ) -> None:
        self.name, self._send, self._store, self._problems = name, send, store, problems
        self.due = threading.Event()
        """Set it when the store has new messages."""
        # Kept here too, or a full disk would make the same messages go out again and again.
        self._sent = self._marked = 0

    def run(self, stopping: threading.Event) -> None:
        pause, subject = FIRST_RETRY_SECONDS, f"{self.name} delivery"
        while True:
            self.due.clear()
            is_last = stopping.is_set()
            try:
                self._drain()
            except (OSError, sqlite3.Error) as error:
                if is_last:
                    return
                self._problems.report(subject, f"{error}. Events wait in the database.")
                stopping.wait(pause)
                pause = min(2 * pause, LAST_RETRY_SECONDS)
                continue
            if is_last:
                return
            self._problems.resolve(subject)
            pause = FIRST_RETRY_SECONDS
            self.due.wait(LAST_RETRY_SECONDS)

    def _drain(self) -> None:
        self._mark()
        while messages := self._store.undelivered(self.name, self._sent):
            try:
                for number, message in messages:
                    self._send(message.encode())
                    self._sent = number
            finally:
                self._mark()

    def _mark(self) -> None:
        if self._marked < self._sent:
            with suppress(sqlite3.Error):  # The recorder reports a store that cannot be written.
                self._store.mark_delivered(self.name, self._sent)
                self._marked = self._sent
