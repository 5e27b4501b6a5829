"""What is wrong at the moment, for the log, the page and /healthz."""

import logging
import time
from math import inf

_REPEAT_SECONDS = 60.0

logger = logging.getLogger(__name__)


class Problems:
    """At most one text for each subject. Any thread may use it."""

    def __init__(self) -> None:
        self._current: dict[str, tuple[str, float]] = {}
        self._logged: dict[str, float] = {}
        self._told: set[str] = set()

    def report(self, subject: str, text: str, lasting: float = inf) -> None:
        """Note a problem until it is resolved or `lasting` seconds have passed."""
        now = time.monotonic()
        text = text if text.isprintable() else repr(text)[1:-1]  # It may quote a sender's ids.
        self._current[subject] = text, now + lasting
        # A fault in every frame must not fill the disk with its log.
        if now - self._logged.get(subject, -inf) >= _REPEAT_SECONDS:
            self._logged[subject] = now
            self._told.add(subject)
            logger.warning("%s: %s", subject, text)

    def resolve(self, subject: str) -> None:
        if self._current.pop(subject, None) and subject in self._told:
            self._told.discard(subject)
            logger.info("%s: working again.", subject)

    def current(self) -> dict[str, str]:
        now = time.monotonic()
        return {s: text for s, (text, until) in self._current.copy().items() if now < until}
