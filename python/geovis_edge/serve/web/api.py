"""The page, the JSON API, /healthz and /metrics. Names come in the query, so any text will do."""

from collections.abc import Mapping
from itertools import chain
from pathlib import Path

import msgspec
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import ASGIApp

from geovis_edge.data.zone import Zone
from geovis_edge.serve.cameras.camera import Camera
from geovis_edge.serve.history.spreadsheet import history_csv
from geovis_edge.serve.history.store import Query, Store
from geovis_edge.serve.metrics import Metrics
from geovis_edge.serve.problems import Problems
from geovis_edge.serve.web import views
from geovis_edge.serve.web.answers import ERRORS, error_answer, json_answer, read_body
from geovis_edge.serve.web.guard import Guard
from geovis_edge.serve.zone_files import ZoneFiles

_PAGE = Path(__file__).with_name("page")
_FILES = {"/": _PAGE / "index.html"} | {f"/{file.name}": file for file in _PAGE.glob("*.*")}


class _Zones(msgspec.Struct):
    zones: list[Zone]


class Api:
    """Handlers that may wait or work for long are not `async`, and so run on other threads."""

    def __init__(
        self,
        cameras: Mapping[str, Camera],
        store: Store,
        zone_files: ZoneFiles,
        metrics: Metrics,
        problems: Problems,
    ) -> None:
        self._cameras, self._store, self._zone_files = cameras, store, zone_files
        self._metrics, self._problems = metrics, problems

    def app(self, token: str | None) -> ASGIApp:
        routes = [
            *(Route(path, _page_file) for path in _FILES),
            Route("/healthz", self._health),
            Route("/metrics", self._prometheus),
            Route("/api/status", self._status),
            Route("/api/live", self._live),
            Route("/api/picture", self._picture),
            Route("/api/hands", self._hands),
            Route("/api/zones", self._zones, methods=["GET", "PUT"]),
            Route("/api/events", self._events),
            Route("/api/events.csv", self._events_csv),
        ]
        app = Starlette(routes=routes, exception_handlers=dict.fromkeys(ERRORS, error_answer))
        return Guard(app, token, {*_FILES, "/healthz"})

    async def _health(self, _: Request) -> Response:
        problems = self._problems.current()
        if "database" in problems:
            return json_answer({"status": "failing"}, 503)
        return json_answer({"status": "degraded" if problems else "ok"})

    def _prometheus(self, _: Request) -> Response:
        return Response(generate_latest(self._metrics.registry), media_type=CONTENT_TYPE_LATEST)

    def _status(self, _: Request) -> Response:
        cameras = [views.describe(camera) for camera in self._cameras.values()]
        return json_answer({"problems": self._problems.current(), "cameras": cameras})

    async def _live(self, request: Request) -> Response:
        names = dict.fromkeys(request.query_params.getlist("camera")) or self._cameras
        return json_answer([{"name": name, **views.live(self._named(name))} for name in names])

    def _picture(self, request: Request) -> Response:
        camera = self._camera(request)
        if (still := camera.settings.still) and still.is_file():
            return FileResponse(still)
        if (picture := camera.picture()) is None:
            raise HTTPException(404, "this camera has no picture.")
        return Response(picture, media_type="image/jpeg")

    def _hands(self, request: Request) -> Response:
        hands = self._camera(request).hands
        return json_answer(hands.survey() if hands else {"suggested": [], "heat": []})

    async def _zones(self, request: Request) -> Response:
        camera = self._camera(request)
        if request.method == "PUT":
            zones = (await read_body(request, _Zones)).zones
            await run_in_threadpool(self._zone_files.save, camera, zones)
        return json_answer({"zones": camera.layout.zones})

    def _events(self, request: Request) -> Response:
        events, cursor = self._store.find(_query(request))
        return json_answer({"events": events, "cursor": cursor})

    def _events_csv(self, request: Request) -> Response:
        pages = history_csv(self._store, _query(request))
        return StreamingResponse(
            chain([next(pages)], pages),  # Until the answer begins, it can still be an error.
            media_type="text/csv",
            headers={"Content-Disposition": 'attachment; filename="events.csv"'},
        )

    def _camera(self, request: Request) -> Camera:
        return self._named(request.query_params.get("camera", ""))

    def _named(self, name: str) -> Camera:
        if name not in self._cameras:
            raise HTTPException(404, f'there is no camera "{name}". Ask with ?camera=NAME.')
        return self._cameras[name]


async def _page_file(request: Request) -> Response:
    return FileResponse(_FILES[request.scope["path"]])


def _query(request: Request) -> Query:
    return msgspec.convert(dict(request.query_params), Query, strict=False)
