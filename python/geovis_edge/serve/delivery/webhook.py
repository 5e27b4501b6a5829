"""Posting a message to the webhook."""

from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import urlsplit, urlunsplit

from geovis_edge.serve.settings import Webhook

_TIMEOUT = 10.0


def post(webhook: Webhook, message: bytes) -> None:
    """Raise `OSError` unless the answer is 2xx. The URL may be a secret, so no error holds it."""
    url = urlsplit(webhook.url)
    # urllib would follow a redirect with a GET, and take its answer for a delivery.
    connect = HTTPSConnection if url.scheme == "https" else HTTPConnection
    path = urlunsplit(("", "", url.path or "/", url.query, ""))
    headers = {"Content-Type": "application/json", **webhook.headers}
    try:
        with closing(connect(url.netloc, timeout=_TIMEOUT)) as connection:
            connection.request("POST", path, message, headers)
            status = connection.getresponse().status
    except (HTTPException, UnicodeError) as error:
        raise OSError(f"no HTTP answer ({type(error).__name__})") from None
    if not 200 <= status < 300:
        raise OSError(f"the receiver answered with status {status}")
