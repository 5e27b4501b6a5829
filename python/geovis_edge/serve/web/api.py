"""The page, the JSON API, /healthz and /metrics. Names come in the query, so any text will do."""

import threading
from collections.abc import Iterable
from pathlib import Path

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from geovis_edge.serve.metrics import Metrics
from geovis_edge.serve.site_file import FiledSite
from geovis_edge.serve.web import views
from geovis_edge.serve.web.answers import ERRORS, error_answer, json_answer
from geovis_edge.serve.web.guard import Guard
from geovis_edge.serve.web.layouts import Layouts
from geovis_edge.serve.web.running import Running, asked_camera, no_camera
from geovis_edge.serve.web.setup import Setup

_PAGE = Path(__file__).with_name("page")
_FILES = {"/": _PAGE / "index.html"} | {
    f"/{file.relative_to(_PAGE).as_posix()}": file for file in _PAGE.rglob("*.*")
}


class Api:
    """Handlers that may wait or work for long are not `async`, and so run on other threads."""

    def __init__(self, service: Running, metrics: Metrics, history: Iterable[Route]) -> None:
        self._service, self._metrics = service, metrics
        changing = threading.Lock()
        self.layouts, setup = Layouts(service, changing), Setup(service, changing)
        routes = [
            Route("/api/live", self._live),
            Route("/api/overview", self._overview),
            Route("/api/status", self._status),
            Route("/api/picture", self._picture),
            Route("/api/hands", self._hands),
            Route("/api/zones", self.layouts.route, methods=["GET", "PUT"]),
            Route("/api/setup", setup.overview),
            Route("/api/camera", setup.camera, methods=["POST", "PUT", "DELETE"]),
            Route("/metrics", self._prometheus),
            *history,
        ]
        unguarded = {"/healthz": self._health} | dict.fromkeys(_FILES, _page_file)
        app = Starlette(
            routes=[*routes, *(Route(*route) for route in unguarded.items())],
            exception_handlers=dict.fromkeys(ERRORS, error_answer),
        )
        self.app = Guard(app, service.site.http.token, set(unguarded))

    async def _health(self, _: Request) -> Response:
        problems = self._service.problems.current()
        if "database" in problems:
            return json_answer({"status": "failing"}, 503)
        return json_answer({"status": "degraded" if problems else "ok"})

    def _prometheus(self, _: Request) -> Response:
        return Response(generate_latest(self._metrics.registry), media_type=CONTENT_TYPE_LATEST)

    def _status(self, _: Request) -> Response:
        cameras = [views.status(camera) for camera in self._service.cameras.copy().values()]
        return json_answer({"problems": self._service.problems.current(), "cameras": cameras})

    async def _overview(self, _: Request) -> Response:
        site, cameras = self._service.site, self._service.cameras.copy()
        problems = self._service.problems.current()
        for name in cameras:  # Each camera's entry says these.
            problems.pop(f'camera "{name}"', None)
            problems.pop(f'events of "{name}"', None)
        return json_answer(
            {
                "simulated": isinstance(site, FiledSite) and site.simulated,
                "problems": problems,
                "cameras": [views.condition(camera) for camera in cameras.values()],
            }
        )

    def _live(self, request: Request) -> Response:
        cameras = self._service.cameras.copy()
        names = dict.fromkeys(request.query_params.getlist("camera")) or cameras
        if unknown := names.keys() - cameras.keys():
            raise no_camera(min(unknown))
        return json_answer([views.live(cameras[name]) for name in names])

    def _picture(self, request: Request) -> Response:
        camera = asked_camera(self._service, request)
        if (still := camera.settings.still) and still.is_file():
            return FileResponse(still)
        if (picture := camera.picture()) is None:
            raise HTTPException(404, "no picture has come from this camera.")
        return Response(picture, media_type="image/jpeg")

    def _hands(self, request: Request) -> Response:
        hands = asked_camera(self._service, request).hands
        return json_answer(hands.survey() if hands else {"suggested": [], "heat": []})


async def _page_file(request: Request) -> Response:
    return FileResponse(_FILES[request.scope["path"]])
