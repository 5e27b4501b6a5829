"""Keeps each camera and its zones file alike, whether the page or an editor changes the file."""

import threading
from pathlib import Path

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from geovis_edge.data.zone import Area, Zone
from geovis_edge.errors import GeoVisError, InputError
from geovis_edge.formats.text import read_json
from geovis_edge.formats.zones import write_zones
from geovis_edge.serve.cameras.camera import Camera
from geovis_edge.serve.settings import Site
from geovis_edge.serve.web.answers import check_version, json_answer, read_body, version_of
from geovis_edge.serve.web.running import Running, asked_camera
from geovis_edge.serve.zone_files import read_camera_layout, zones_path

_WATCH_SECONDS = 1.0
_CONFLICT = "somebody else has changed these zones meanwhile."


class _Body(msgspec.Struct):
    zones: list[Zone]
    areas: list[Area] | None = None
    """Left out, they stay."""


class Layouts:
    """`lock` is held by whoever changes the cameras."""

    def __init__(self, service: Running, lock: threading.Lock) -> None:
        self._service, self._lock = service, lock
        self._stamps: dict[str, object] = {}

    async def route(self, request: Request) -> Response:
        body = await read_body(request, _Body) if request.method == "PUT" else None
        return await run_in_threadpool(self._answer, request, body)

    def watch(self, stopping: threading.Event) -> None:
        while not stopping.wait(_WATCH_SECONDS):
            with self._lock:
                site, cameras = self._service.site, self._service.cameras.copy()
                for name in self._stamps.keys() - cameras.keys():
                    del self._stamps[name]
                    self._service.problems.resolve(_subject(name))
                for name in cameras.keys() & site.cameras.keys():
                    stamp = _stamp(zones_path(site, name)), id(cameras[name])
                    if self._stamps.get(name) != stamp:
                        self._stamps[name] = stamp
                        self._follow_file(site, cameras[name])

    def _answer(self, request: Request, body: _Body | None) -> Response:
        with self._lock:
            site, camera = self._service.site, asked_camera(self._service, request)
            known = version_of(camera.layout)
            mistake = self._follow_file(site, camera)
            if body is not None:
                if mistake:
                    raise InputError(f"saving would lose what was typed into the file. {mistake}")
                if version_of(camera.layout) != known:
                    raise HTTPException(409, _CONFLICT)
                check_version(request, known, _CONFLICT)
                _save(site, camera, body)
            zones, areas = camera.layout
        answer = json_answer({"zones": zones, "areas": areas} if areas else {"zones": zones})
        answer.headers["ETag"] = version_of((zones, areas))
        return answer

    def _follow_file(self, site: Site, camera: Camera) -> str | None:
        """Give the camera what its file holds, or else say what is wrong with that."""
        try:
            layout = read_camera_layout(site, camera.name)
            if version_of(layout) != version_of(camera.layout):
                camera.set_layout(*layout)
        except GeoVisError as error:
            text = f"{error} The zones from before stay in use."
            self._service.problems.report(_subject(camera.name), text)
            return str(error)
        self._service.problems.resolve(_subject(camera.name))
        return None


def _save(site: Site, camera: Camera, body: _Body) -> None:
    """Write the file, and only then give the camera its new zones."""
    path = zones_path(site, camera.name).resolve()
    areas = camera.layout.areas if body.areas is None else body.areas
    camera.check_layout(body.zones, areas)
    if sum(zones_path(site, name).resolve() == path for name in site.cameras) > 1:
        raise InputError(f"other cameras share {path}. Give this one a file of its own.")
    if path.exists() and read_json(path, dict[str, object]).keys() - {"zones", "areas"}:
        raise InputError(f"{path} holds more than zones, which saving would lose.")
    path.parent.mkdir(exist_ok=True)
    write_zones(body.zones, path, areas)
    camera.set_layout(body.zones, areas)


def _subject(camera: str) -> str:
    return f'zones of "{camera}"'


def _stamp(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns, status.st_size
