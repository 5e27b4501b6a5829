"""Where each camera's zones and areas are kept."""

from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

from geovis_edge.data.zone import Area, Zone
from geovis_edge.formats.zones import read_layout
from geovis_edge.serve.settings import Site
from geovis_edge.serve.site_file import blaming

_LONGEST_STEM = 200


def zones_path(site: Site, name: str) -> Path:
    """A camera that names no file has one in the folder `zones`, beside the database."""
    return site.cameras[name].zones or site.database.path.parent / "zones" / f"{_stem(name)}.json"


def read_camera_layout(site: Site, name: str) -> tuple[list[Zone], list[Area]]:
    path = zones_path(site, name)
    with blaming(f"cameras.{name}.zones"):
        return read_layout(path) if site.cameras[name].zones or path.exists() else ([], [])


def _stem(camera: str) -> str:
    stem = quote(camera, safe="")
    return stem if len(stem) <= _LONGEST_STEM else sha256(camera.encode()).hexdigest()
