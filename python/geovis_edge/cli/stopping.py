"""Being told to stop: by Ctrl-C, a service manager, or a terminal that closes."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_STOPS = (signal.SIGTERM, signal.SIGHUP)


def stop_as_with_ctrl_c() -> None:
    """Make the other requests to stop raise KeyboardInterrupt too."""
    for number in _STOPS:
        if signal.getsignal(number) == signal.SIG_DFL:  # Not under nohup.
            signal.signal(number, _stop)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold a request to stop back until the block has ended."""
    held: list[int] = []
    handlers = {n: signal.signal(n, lambda n, _: held.append(n)) for n in (signal.SIGINT, *_STOPS)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if held:
        signal.raise_signal(held[0])


def _stop(number: int, _: object) -> None:
    # `timeout` and service managers signal twice, and the second must not cut the saving short.
    signal.signal(number, lambda *_: None)
    raise KeyboardInterrupt
