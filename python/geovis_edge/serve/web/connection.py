"""Limits on HTTP connections, which share the process's files with the database and cameras."""

import asyncio
from typing import cast

from uvicorn.protocols.http.h11_impl import H11Protocol

MOST_CONNECTIONS = 128
REQUEST_SECONDS = 10.0


class Connection(H11Protocol):
    """uvicorn alone would wait for ever for a first request, or for the rest of one."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._deadline = self.loop.call_later(REQUEST_SECONDS, self._time_out)
        everyone = cast(set[Connection], self.connections)
        still_open = [other for other in everyone if not other.transport.is_closing()]
        # To refuse the newcomer would let idle connections lock everybody out.
        if len(still_open) > MOST_CONNECTIONS:
            still_open.remove(self)
            idlest = min(still_open, key=lambda other: (other._is_served(), other._deadline.when()))
            idlest.transport.abort()

    def on_response_complete(self) -> None:
        self._wait_again()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._deadline.cancel()
        super().connection_lost(exc)

    def _is_served(self) -> bool:
        """Whether a whole request has come, and its answer is not yet sent."""
        waits = not self.cycle or self.cycle.more_body or self.cycle.response_complete
        return not waits or self.transport.get_write_buffer_size() > 0

    def _wait_again(self) -> None:
        self._deadline.cancel()
        self._deadline = self.loop.call_later(REQUEST_SECONDS, self._time_out)

    def _time_out(self) -> None:
        if self._is_served():
            self._wait_again()
        else:
            self.transport.abort()
