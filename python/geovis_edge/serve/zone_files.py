"""Where each camera's zones are kept, and saving the editor's."""

import threading
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

from geovis_edge.data.zone import Zone
from geovis_edge.errors import InputError
from geovis_edge.formats.text import read_json
from geovis_edge.formats.zones import read_zones, write_zones
from geovis_edge.serve.camera import Camera
from geovis_edge.serve.settings import Site
from geovis_edge.serve.site_file import blaming

_LONGEST_STEM = 200


class ZoneFiles:
    """A camera that names no file has one in the folder `zones`, beside the database."""

    def __init__(self, site: Site) -> None:
        self._site, self._lock = site, threading.Lock()
        folder = site.database.path.parent / "zones"
        self._paths = {
            name: (camera.zones or folder / _file_name(name)).resolve()
            for name, camera in site.cameras.items()
        }

    def read(self, name: str) -> list[Zone]:
        path = self._paths[name]
        with blaming(f"cameras.{name}.zones"):
            return read_zones(path) if self._site.cameras[name].zones or path.exists() else []

    def save(self, camera: Camera, zones: Sequence[Zone]) -> None:
        """Write the file, and only then give the camera its new zones."""
        path = self._paths[camera.name]
        camera.check_zones(zones)
        if list(self._paths.values()).count(path) > 1:
            raise InputError(f"other cameras share {path}. Give this one a file of its own.")
        with self._lock:
            if path.exists() and read_json(path, dict[str, object]).keys() - {"zones"}:
                raise InputError(f"{path} holds more than zones, which saving would lose.")
            path.parent.mkdir(exist_ok=True)
            write_zones(zones, path)
            camera.zones = zones


def _file_name(camera: str) -> Path:
    stem = quote(camera, safe="")
    if len(stem) > _LONGEST_STEM:
        stem = sha256(camera.encode()).hexdigest()
    return Path(f"{stem}.json")
