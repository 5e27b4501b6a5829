"""geovis serve"""

from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from geovis_edge.cli.backend_options import Backend, Precision
from geovis_edge.errors import InputError
from geovis_edge.runtime.recognizer import Recognizer


def serve(
    site: Annotated[
        Path | None, typer.Argument(help="The TOML file of cameras.", show_default="site.toml")
    ] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Play a simulated lobby.")] = False,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Of the web page, in place of the file's.")
    ] = None,
    backend: Backend = "auto",
    precision: Precision = "auto",
) -> None:
    """Turn cameras into events: stored, sent to MQTT and a webhook, and shown on a web page."""
    from geovis_edge.serve import demo_site, read_site
    from geovis_edge.serve import serve as serve_site

    if demo and site:
        raise InputError("--demo has a site of its own. Give either --demo or a file.")
    file = site or Path("site.toml")
    if not demo and not file.exists():
        raise InputError(f"there is no file {file}. To try the service without one, use --demo.")
    with demo_site() if demo else nullcontext(read_site(file)) as settings:
        if port is not None:
            settings = replace(settings, http=replace(settings.http, port=port))
        serve_site(settings, partial(Recognizer, backend=backend, precision=precision))
