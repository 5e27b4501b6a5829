"""The service's threads."""

import threading
import time
from collections.abc import Callable, Iterable

Work = Callable[[threading.Event], None]
"""Runs until the event is set."""

_STOP_SECONDS = 3.0


class Worker:
    """A thread that starts at once, and tells `fail` what ended it, if anything did."""

    def __init__(self, name: str, work: Work, fail: Callable[[BaseException], None]) -> None:
        self.stopping = threading.Event()

        def guarded() -> None:
            try:
                work(self.stopping)
            except BaseException as error:
                fail(error)

        self.thread = threading.Thread(target=guarded, name=name, daemon=True)
        self.thread.start()


def stop(
    workers: Iterable[Worker],
    wake: Callable[[], None] = lambda: None,
    seconds: float = _STOP_SECONDS,
) -> None:
    """A thread that still waits after `seconds`, as for a dead camera, is left behind."""
    listed = list(workers)
    for worker in listed:
        worker.stopping.set()
    wake()
    deadline = time.monotonic() + seconds
    for worker in listed:
        worker.thread.join(max(deadline - time.monotonic(), 0))
