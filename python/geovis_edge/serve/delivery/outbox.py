"""Takes stored messages to one receiver: in order, and each until it is taken or set aside."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from geovis_edge.serve.history.database import DatabaseError
from geovis_edge.serve.history.store import Message, Store
from geovis_edge.serve.problems import Problems
from geovis_edge.serve.site_file import in_plain_words

FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 0.25, 8.0
_PATIENCE = 4
_SHOWN_SECONDS = 86400.0


class RefusedError(OSError):
    """The receiver said no, perhaps to this message and perhaps to all."""


class BadMessageError(RefusedError):
    """The receiver said that this message is at fault."""


class Delivery:
    """`send` returns once the receiver has a message, and otherwise raises `OSError`."""

    def __init__(
        self, name: str, send: Callable[[bytes], None], store: Store, problems: Problems
    ) -> None:
        self.name, self._send, self._store, self._problems = name, send, store, problems
        self.due = threading.Event()
        """Set it when the store has new messages."""
        # Kept here too, or a full disk would make the same messages go out again and again.
        self._sent = self._settled = 0
        self._refused: dict[int, str] = {}
        self._sent_early: set[int] = set()
        self._refusals = self._set_aside = 0

    def run(self, stopping: threading.Event) -> None:
        pause, subject = FIRST_RETRY_SECONDS, f"{self.name} delivery"
        while True:
            self.due.clear()
            is_last, before = stopping.is_set(), self._sent
            try:
                self._drain()
            except OSError as error:
                if is_last:
                    return
                cause = in_plain_words(error).rstrip(".")
                self._problems.report(subject, f"{cause}. Events wait in the database.")
                pause = FIRST_RETRY_SECONDS if self._sent > before else pause
                stopping.wait(pause)
                pause = min(2 * pause, LAST_RETRY_SECONDS)
                continue
            if is_last:
                return
            self._problems.resolve(subject)
            pause = FIRST_RETRY_SECONDS
            self.due.wait(LAST_RETRY_SECONDS)

    def _drain(self) -> None:
        self._settle()
        while messages := self._store.undelivered(self.name, self._sent):
            try:
                for place, message in enumerate(messages):
                    if message.number not in self._sent_early:
                        self._deliver(message, messages[place:])
                    self._sent_early.discard(message.number)
                    self._sent, self._refusals = message.number, 0
            finally:
                self._settle()

    def _deliver(self, message: Message, queue: Sequence[Message]) -> None:
        try:
            self._send(message.text.encode())
        except BadMessageError as error:
            self._put_aside(message, error)
        except RefusedError:
            self._refusals += 1
            if self._refusals < _PATIENCE or not self._takes_another(queue):
                raise
            try:
                self._send(message.text.encode())  # The receiver may just have come back.
            except RefusedError as error:
                self._put_aside(message, error)

    def _takes_another(self, queue: Sequence[Message]) -> bool:
        """Try a later event, another each time. No end goes before its start."""
        firsts: dict[str, Message] = {}
        for message in queue:
            if message.number not in self._sent_early:
                firsts.setdefault(message.event_id, message)
        # With no other left, repeat one that it took.
        others = (
            list(firsts.values())[1:] or [m for m in queue if m.number in self._sent_early][-1:]
        )
        if not others:
            return False
        other = others[(self._refusals - _PATIENCE) % len(others)]
        try:
            self._send(other.text.encode())
        except RefusedError:
            return False
        self._sent_early.add(other.number)
        return True

    def _put_aside(self, message: Message, error: RefusedError) -> None:
        self._refused[message.number] = str(error)
        self._set_aside += 1
        self._problems.report(
            f"{self.name} messages",
            f"{self._set_aside} set aside, and the others go on. For the last, of event"
            f" {message.event_id}, {error}. /api/set-aside lists them.",
            _SHOWN_SECONDS,
        )

    def _settle(self) -> None:
        if self._settled < self._sent:
            with suppress(DatabaseError):  # The recorder reports a store that cannot be written.
                self._store.settle(self.name, self._sent, self._refused)
                self._settled, self._refused = self._sent, {}
