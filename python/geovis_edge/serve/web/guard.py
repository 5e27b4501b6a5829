"""Who may ask the web server, and what a browser may do with its answers."""

from hmac import compare_digest
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from geovis_edge.serve.settings import is_loopback

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; base-uri 'none';"
    " form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    """There are no cookies, so a browser has nothing to send on another site's behalf."""

    def __init__(self, app: ASGIApp, token: str | None, open_paths: set[str]) -> None:
        self._app, self._token, self._open_paths = app, token, open_paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._refusal(scope["path"], Headers(scope=scope)) or self._app
        await app(scope, receive, send_with_headers)

    def _refusal(self, path: str, headers: Headers) -> JSONResponse | None:
        host = headers.get("host", "")
        # Another site can point its own name at 127.0.0.1, and so become our origin.
        if self._token is None and not _names_loopback(host):
            return JSONResponse({"error": "without a token, use localhost as the host."}, 403)
        if path in self._open_paths:
            return None
        if self._token is not None:
            given = headers.get("authorization", "").encode()
            if not compare_digest(given, f"Bearer {self._token}".encode()):
                error = {"error": "send the token as Authorization: Bearer TOKEN."}
                return JSONResponse(error, 401, {"WWW-Authenticate": "Bearer"})
        elif (
            headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
            or headers.get("origin", f"//{host}").partition("//")[2] != host
        ):
            return JSONResponse({"error": "other sites may not use this service."}, 403)
        return None


def _names_loopback(host: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False
