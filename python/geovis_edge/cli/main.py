"""The entry point, which turns a user's mistake into a line or two."""

import atexit
import gc
import io
import logging
import sys
import warnings
from typing import Annotated

import typer

from geovis_edge.cli.convert import convert
from geovis_edge.cli.demo import demo
from geovis_edge.cli.evaluate import evaluate
from geovis_edge.cli.export import export
from geovis_edge.cli.info import info
from geovis_edge.cli.run import run
from geovis_edge.cli.serve import serve
from geovis_edge.cli.stopping import stop_as_with_ctrl_c
from geovis_edge.cli.summary import summary
from geovis_edge.cli.tables import printable
from geovis_edge.cli.train import train
from geovis_edge.cli.zones import zones
from geovis_edge.errors import GeoVisError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (demo, run, convert, zones, train, evaluate, summary, export, serve, info):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("geovis-edge"))
        raise typer.Exit


@app.callback()
def _geovis(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Who does what, to which object, from when to when."""


def main() -> None:
    """Run the command line."""
    # The collector's walks over all modules, most of all at exit, take a sixth of a short run.
    gc.freeze()
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    stop_as_with_ctrl_c()
    if isinstance(sys.stdout, io.TextIOWrapper):  # Labels in any script, under any locale.
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("geovis_edge")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    warnings.showwarning = lambda message, *_, **__: log.warning("%s", printable(message))
    try:
        app(prog_name="geovis")
    except (GeoVisError, OSError) as error:
        if isinstance(error, OSError) and error.filename:
            sys.exit(f"error: {printable(error.filename)}: {error.strerror}.")
        sys.exit(f"error: {printable(error)}")
