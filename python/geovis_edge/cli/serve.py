"""geovis serve"""

from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.structs import replace

from geovis_edge.cli.backend_options import Backend, Precision
from geovis_edge.errors import InputError
from geovis_edge.runtime.recognizer import Recognizer
from geovis_edge.video.source import Source, is_video

if TYPE_CHECKING:
    from geovis_edge.serve.site_file import FiledSite


def serve(
    site: Annotated[
        str | None,
        typer.Argument(
            help="The TOML file of cameras; or one camera's URL, a webcam's number or a recording.",
            show_default="site.toml, or no cameras yet",
        ),
    ] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Play simulated cameras.")] = False,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Of the web page, in place of the file's.")
    ] = None,
    backend: Backend = "auto",
    precision: Precision = "auto",
) -> None:
    """Turn cameras into events: stored, sent to MQTT and a webhook, and shown on a web page."""
    from geovis_edge.serve import demo_site
    from geovis_edge.serve import serve as serve_site

    if demo and site:
        raise InputError("--demo has a site of its own. Give either --demo or a file.")
    with demo_site() if demo else nullcontext(_site(site)) as settings:
        if port is not None:
            settings = replace(settings, http=replace(settings.http, port=port))
        serve_site(settings, partial(Recognizer, backend=backend, precision=precision))


def _site(given: str | None) -> "FiledSite":
    from geovis_edge.serve.lone_camera import site_for
    from geovis_edge.serve.site_file import parse_site, read_site

    if given and (is_video(given) or given.endswith(".jsonl")):
        return site_for(given)
    file = Path(given or "site.toml")
    if file.exists():
        return read_site(file)
    if given:
        raise InputError(f"there is no file {Source.of(given).name}. To start empty, give none.")
    return parse_site("", file)
