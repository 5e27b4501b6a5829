"""The listening socket, and the server on it."""

import socket
import threading

import uvicorn
from starlette.types import ASGIApp

from geovis_edge.serve.settings import Http
from geovis_edge.serve.site_file import blaming
from geovis_edge.serve.web.connection import Connection

_ACCEPTED_AT_ONCE, _QUEUED = 16, 2048


class WebServer(uvicorn.Server):
    """Takes its port when it is made, so that a port in use is an error at the start."""

    def __init__(self, http: Http, app: ASGIApp) -> None:
        super().__init__(
            uvicorn.Config(
                app,
                http=Connection,
                backlog=_ACCEPTED_AT_ONCE,
                lifespan="off",
                ws="none",
                log_config=None,
                access_log=False,
            )
        )
        is_v6 = ":" in http.host
        with blaming("http"):
            family = socket.AF_INET6 if is_v6 else socket.AF_INET
            self._listener = socket.create_server((http.host, http.port), family=family)
        # Connections inherit it. Otherwise each answer would wait 40 ms between head and body.
        self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        host = f"[{http.host}]" if is_v6 else http.host
        self.url = f"http://{host}:{self._listener.getsockname()[1]}"

    def run_until(self, stopping: threading.Event) -> None:
        self._stopping = stopping
        self.run([self._listener])

    def close(self) -> None:
        self._listener.close()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        # asyncio opens a whole backlog before any limit applies. The kernel's queue costs no files.
        self._listener.listen(_QUEUED)

    async def on_tick(self, counter: int) -> bool:
        return await super().on_tick(counter) or self._stopping.is_set()
