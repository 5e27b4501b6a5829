"""The running service, as the routes see it."""

from typing import Protocol

from starlette.exceptions import HTTPException
from starlette.requests import Request

from geovis_edge.serve.cameras.camera import Camera
from geovis_edge.serve.problems import Problems
from geovis_edge.serve.settings import Site


class Running(Protocol):
    site: Site
    cameras: dict[str, Camera]
    problems: Problems

    def apply(self, site: Site) -> None: ...


def asked_camera(service: Running, request: Request) -> Camera:
    name = request.query_params.get("camera", "")
    if (camera := service.cameras.get(name)) is None:
        raise no_camera(name)
    return camera


def no_camera(name: str) -> HTTPException:
    return HTTPException(404, f'there is no camera "{name}".' if name else "add ?camera=NAME.")
