"""Where each camera's zones are kept, and saving the editor's."""

import threading
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

from geovis_edge.data.zone import Area, Zone
from geovis_edge.errors import InputError
from geovis_edge.formats.text import read_json
from geovis_edge.formats.zones import read_layout, write_zones
from geovis_edge.serve.cameras.camera import Camera
from geovis_edge.serve.settings import Site
from geovis_edge.serve.site_file import blaming

_LONGEST_STEM = 200


class ZoneFiles:
    """A camera that names no file has one in the folder `zones`, beside the database."""

    def __init__(self, site: Site) -> None:
        self._lock = threading.Lock()
        self._paths = {name: _path(site, name) for name in site.cameras}

    def save(self, camera: Camera, zones: Sequence[Zone]) -> None:
        """Write the file, and only then give the camera its new zones."""
        path = self._paths[camera.name]
        areas = camera.layout.areas
        camera.check_layout(zones, areas)
        if list(self._paths.values()).count(path) > 1:
            raise InputError(f"other cameras share {path}. Give this one a file of its own.")
        with self._lock:
            if path.exists() and read_json(path, dict[str, object]).keys() - {"zones", "areas"}:
                raise InputError(f"{path} holds more than zones, which saving would lose.")
            path.parent.mkdir(exist_ok=True)
            write_zones(zones, path, areas)
            camera.set_layout(zones, areas)


def read_camera_layout(site: Site, name: str) -> tuple[list[Zone], list[Area]]:
    path = _path(site, name)
    with blaming(f"cameras.{name}.zones"):
        return read_layout(path) if site.cameras[name].zones or path.exists() else ([], [])


def _path(site: Site, name: str) -> Path:
    folder = site.database.path.parent / "zones"
    return (site.cameras[name].zones or folder / _file_name(name)).resolve()


def _file_name(camera: str) -> Path:
    stem = quote(camera, safe="")
    if len(stem) > _LONGEST_STEM:
        stem = sha256(camera.encode()).hexdigest()
    return Path(f"{stem}.json")
