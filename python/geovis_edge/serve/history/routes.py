"""The history's part of the HTTP API. No handler is `async`, so each runs on another thread."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, TypeVar

import msgspec
from msgspec.structs import asdict, replace
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from geovis_edge.data.bones import bones
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.plots.colours import label_colours
from geovis_edge.serve.history.counts import CountQuery, count
from geovis_edge.serve.history.dataset import zip_dataset
from geovis_edge.serve.history.evidence import Evidence
from geovis_edge.serve.history.filters import MARKS, Filter, Mark, Query
from geovis_edge.serve.history.spreadsheet import CsvQuery, history_csv
from geovis_edge.serve.history.store import Entry, Store
from geovis_edge.serve.web.answers import json_answer

T = TypeVar("T")


class _Marking(msgspec.Struct):
    mark: Mark


def history_routes(store: Store, evidence: Evidence) -> list[Route]:
    history = _History(store, evidence)
    return [
        Route("/api/events", history.events),
        Route("/api/events.csv", history.events_csv),
        Route("/api/event", history.event, methods=["GET", "PUT"]),
        Route("/api/choices", history.choices),
        Route("/api/counts", history.counts),
        Route("/api/replay", history.replay),
        Route("/api/snapshot", history.snapshot),
        Route("/api/dataset.zip", history.dataset),
        Route("/api/set-aside", history.set_aside),
    ]


class _History:
    def __init__(self, store: Store, evidence: Evidence) -> None:
        self._store, self._evidence = store, evidence
        # One at a time, so that many clients cannot take all the memory, or the cameras' time.
        self._counting, self._exporting = threading.Lock(), threading.Lock()

    def events(self, request: Request) -> Response:
        entries, cursor = self._store.find(_query(request, Query))
        return json_answer({"events": list(map(self._with_memory, entries)), "cursor": cursor})

    def events_csv(self, request: Request) -> Response:
        pages = history_csv(self._store, _query(request, CsvQuery))
        # Until the answer begins, it can still be an error.
        return _download(chain([next(pages)], pages), "events.csv", "text/csv")

    def event(self, request: Request) -> Response:
        if request.method == "PUT":
            self._store.mark(self._entry(request).id, MARKS[_query(request, _Marking).mark])
        return json_answer(self._with_memory(self._entry(request)))

    def choices(self, request: Request) -> Response:
        return json_answer(self._store.choices(_query(request, Filter)))

    def counts(self, request: Request) -> Response:
        with self._counting, self._store.reading() as database:
            return json_answer({"counts": count(database, _query(request, CountQuery))})

    def replay(self, request: Request) -> Response:
        if (replay := self._evidence.replay(self._entry(request).id)) is None:
            raise HTTPException(
                404,
                "this event's replay is no longer kept. Only the newest are, and past a restart"
                ' only with evidence = "skeletons" in the site file.',
            )
        drawing = {"bones": bones(Skeleton(replay.joints)), "colours": label_colours(replay.labels)}
        return json_answer(asdict(replay) | drawing)

    def snapshot(self, request: Request) -> Response:
        if (picture := self._evidence.picture(self._entry(request).id)) is None:
            raise HTTPException(
                404,
                'this event has no snapshot. A video camera takes one with evidence = "pictures".',
            )
        return Response(picture, media_type="image/jpeg")

    def dataset(self, request: Request) -> Response:
        query = _query(request, Query)
        with ExitStack() as stack:
            if not self._exporting.acquire(blocking=False):
                raise HTTPException(429, "another export is running. Try again when it is done.")
            stack.callback(self._exporting.release)
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="geovis-")))
            if (archive := zip_dataset(self._store, self._evidence, query, folder)) is None:
                raise HTTPException(
                    404,
                    "there is nothing to export. It takes an event that has ended and has a replay,"
                    " and is marked true, or false if its rule came with the model.",
                )
            # The open file outlives its folder, so nothing is left however the download ends.
            return _download(_blocks(archive.open("rb")), archive.name, "application/zip")

    def set_aside(self, _: Request) -> Response:
        return json_answer({"messages": self._store.set_aside()})

    def _entry(self, request: Request) -> Entry:
        id = request.query_params.get("id", "")
        if (entry := self._store.event(id)) is None:
            raise HTTPException(404, f'there is no event with the id "{id}". It may be deleted.')
        return entry

    def _with_memory(self, entry: Entry) -> Entry:
        return replace(
            entry,
            has_replay=entry.has_replay or self._evidence.in_memory(entry.id, "replay"),
            has_picture=entry.has_picture or self._evidence.in_memory(entry.id, "picture"),
        )


def _query(request: Request, shape: type[T]) -> T:
    return msgspec.convert(dict(request.query_params), shape, strict=False)


def _download(parts: Iterator[str] | Iterator[bytes], name: str, media_type: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(parts, media_type=media_type, headers=headers)


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        while block := file.read(1 << 18):
            yield block
