"""Where a command writes: checked before its long work, and never over the user's own work."""

import filecmp
import logging
import re
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from geovis_edge.errors import InputError
from geovis_edge.formats.atomic import check_output

T = TypeVar("T")

Force = Annotated[bool, typer.Option("--force", help="Replace outputs that hold something else.")]

log = logging.getLogger(__name__)


def check_outputs(
    inputs: Iterable[str | Path | None], *outputs: Path | None, plot: Path | None = None
) -> None:
    """Refuse an output that cannot be written or would replace an input, and an unknown plot."""
    taken = [name for name in inputs if name]
    for path in filter(None, (*outputs, plot)):
        check_output(path, taken)
        taken.append(path)
    if plot:
        from geovis_edge.plots.figure import picture_format

        picture_format(plot)


def check_unused(*outputs: Path | None, live: bool) -> None:
    """Before a video's long work. A camera's result could not be made again, so it is refused."""
    for path in filter(_holds_something, filter(None, outputs)):
        if live:
            raise _refusal(path)
        log.warning("%s exists. Without --force, a result that differs is not written.", path)


def save(path: Path, write: Callable[[Path], T], force: bool) -> T:
    """Call `write(path)`, but leave alone a file that someone may have labelled or corrected."""
    if force or not _holds_something(path):
        return write(path)
    # In the same folder, since an .eaf says where its video is from there.
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".geovis-", suffix=path.suffix) as new:
        result = write(Path(new.name))
        if not _are_alike(path, Path(new.name)):
            raise _refusal(path)
    return result


def _holds_something(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _are_alike(old: Path, new: Path) -> bool:
    if old.suffix.lower() != ".eaf":
        return filecmp.cmp(old, new, shallow=False)
    return len({re.sub(rb' DATE="[^"]*"', b"", path.read_bytes()) for path in (old, new)}) == 1


def _refusal(path: Path) -> InputError:
    return InputError(
        f"{path} already holds something else, which would be lost. Choose another name, or"
        " replace it with --force."
    )
