"""The site of `geovis serve SOURCE`."""

import re
from pathlib import Path
from zlib import crc32

from geovis_edge.errors import InputError
from geovis_edge.formats.toml import parse_toml
from geovis_edge.serve.site_file import FiledSite, parse_site, site_text, writing_site
from geovis_edge.serve.site_text import with_camera
from geovis_edge.video.source import Source

_LONGEST_NAME = 80


def site_for(source: str) -> FiledSite:
    """Its files go into a folder named after it, so that it disturbs no other site's."""
    video = Source.of(source)
    if video.path and not video.path.is_file():
        raise InputError(f"there is no file {video.name}.")
    name = _name(video)
    file = Path(f"geovis-{name}", "site.toml")
    text = site_text(file, "")
    cameras = parse_toml(text).get("cameras", {})
    # On the page, the camera may have got another name, and company.
    alike = (
        n for n, camera in cameras.items() if _name(Source.of(camera.get("source", ""))) == name
    )
    known = next(alike, name if name in cameras else None)
    address = str(video.path.absolute()) if video.path else source
    table = cameras.get(known, {}) | {"source": int(address) if address.isdecimal() else address}
    text = with_camera(text, known, known or name, table)
    if text == site_text(file, text):
        return parse_site(text, file)
    with writing_site(text, file):
        return parse_site(text, file)


def _name(video: Source) -> str:
    """Without a password. A recorder's channels may differ only in the query, which is hidden."""
    words = video.path.stem if video.path else video.name.partition("://")[2] or video.name
    name = "-".join(re.findall(r"[\w.]+", words))[:_LONGEST_NAME] or "camera"
    query = "" if video.path else video.address.partition("?")[2]
    return f"{name}-{crc32(query.encode()) % 0x10000:04x}" if query else name
