"""The site of `geovis serve SOURCE`."""

import re
from pathlib import Path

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
    # `name` has no password in it.
    words = video.path.stem if video.path else video.name.partition("://")[2] or video.name
    name = "-".join(re.findall(r"[\w.]+", words))[:_LONGEST_NAME] or "camera"
    file = Path(f"geovis-{name}", "site.toml")
    text = site_text(file, "")
    cameras = parse_toml(text).get("cameras", {})
    # Once the page has written the file, the camera may have another name there.
    if name in cameras or not cameras:
        address = str(video.path.absolute()) if video.path else source
        table = cameras.get(name, {}) | {"source": int(address) if address.isdecimal() else address}
        text = with_camera(text, name if cameras else None, name, table)
    if text == site_text(file, text):
        return parse_site(text, file)
    with writing_site(text, file):
        return parse_site(text, file)
