"""Posting a message to the webhook."""

import socket
import ssl
import threading
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from functools import cache
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import urlsplit, urlunsplit

from geovis_edge.serve.delivery.outbox import BadMessageError, RefusedError
from geovis_edge.serve.settings import Webhook

TIMEOUT = 10.0
_ABOUT_THE_MESSAGE = (400, 409, 413, 422)
_COME_BACK_LATER = (408, 425, 429, 502, 503, 504)

_tls_context = cache(ssl.create_default_context)  # Loading the authorities takes a while.


def post(webhook: Webhook, message: bytes) -> None:
    """Raise `OSError` unless the answer is 2xx. The URL may be a secret, so no error holds it."""
    status = _status(webhook, message)
    answer = f"the receiver answered with status {status}"
    if status in _ABOUT_THE_MESSAGE:
        raise BadMessageError(answer)
    if status in _COME_BACK_LATER:
        raise OSError(answer)
    if not 200 <= status < 300:
        raise RefusedError(answer)


def _status(webhook: Webhook, message: bytes) -> int:
    """On a thread of its own, since a socket's timeout starts anew with each byte."""
    url = urlsplit(webhook.url)
    path = urlunsplit(("", "", url.path or "/", url.query, ""))
    headers = {"Content-Type": "application/json", **webhook.headers}
    # urllib would follow a redirect with a GET, and take its answer for a delivery.
    connection = HTTPConnection(url.netloc, timeout=TIMEOUT)
    if url.scheme == "https":
        connection = HTTPSConnection(url.netloc, timeout=TIMEOUT, context=_tls_context())
    status: Future[int] = Future()
    too_late = threading.Event()

    def exchange() -> None:
        try:
            with closing(connection):
                connection.connect()
                if not too_late.is_set():
                    connection.request("POST", path, message, headers)
                    status.set_result(connection.getresponse().status)
        except (HTTPException, UnicodeError):
            status.set_exception(OSError("the receiver gave no HTTP answer"))
        except OSError as error:
            status.set_exception(error)

    threading.Thread(target=exchange, name="webhook post", daemon=True).start()
    if wait([status], TIMEOUT).done and not isinstance(status.exception(), TimeoutError):
        return status.result()
    too_late.set()
    if link := connection.sock:
        with suppress(OSError):
            socket.socket.shutdown(link, socket.SHUT_RDWR)  # Below TLS, whose thread is reading.
    raise OSError(f"the receiver did not answer within {TIMEOUT:g} s")
