"""What every route shares: reading a body, answering in JSON, and the answer to an error."""

from hashlib import sha256
from typing import Any, TypeVar

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from geovis_edge.errors import GeoVisError, InputError
from geovis_edge.formats.toml import convert
from geovis_edge.serve.site_file import in_plain_words

T = TypeVar("T")

LARGEST_BODY = 1 << 20
ERRORS = (HTTPException, ClientDisconnect, GeoVisError, msgspec.DecodeError, OSError)


def json_answer(value: Any, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


async def read_body(request: Request, shape: type[T]) -> T:
    body = bytearray()
    async for part in request.stream():
        body += part
        if len(body) > LARGEST_BODY:
            raise HTTPException(413, f"a request may have {LARGEST_BODY:,} bytes.")
    try:
        return convert(msgspec.json.decode(body.decode("utf-8-sig", "replace")), shape)
    except RecursionError:
        raise InputError("the request's JSON is nested too deeply.") from None


async def error_answer(_: Request, error: Exception) -> Response:
    """For any of `ERRORS`."""
    if isinstance(error, HTTPException):
        return json_answer({"error": error.detail}, error.status_code)
    if isinstance(error, OSError):
        return json_answer({"error": in_plain_words(error)}, 503)
    return json_answer({"error": str(error)}, 400)


def version_of(value: Any) -> str:
    """An ETag."""
    return f'"{sha256(msgspec.json.encode(value)).hexdigest()[:16]}"'


def check_version(request: Request, version: str, conflict: str) -> None:
    """Refuse a change that says it began from another version."""
    # A proxy that compresses answers puts W/ before the ETag.
    if request.headers.get("if-match", version).removeprefix("W/") != version:
        raise HTTPException(409, conflict)
