"""Output files that appear whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from geovis_edge.errors import InputError

PathLike = str | os.PathLike[str]


def check_output(path: PathLike, others: Iterable[PathLike] = ()) -> None:
    """Refuse a path that cannot be written, or is one of the same work's `others`.

    Call it early, before long work.
    """
    if any(_is_same_file(path, other) for other in others):
        raise InputError(f"{path} is an input or another output. Give this one its own name.")
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder, but the output needs a file name.")
    _check_folder_of(Path(path))


@contextmanager
def atomic_output(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path with the same name, which replaces `path` if the block succeeds."""
    check_output(target := Path(path))
    if target.exists() and not target.is_file():
        yield target  # /dev/stdout or a pipe, which must not be replaced.
        return
    target = target.resolve()
    with _draft_beside(target, Path(path).name) as draft:
        yield draft
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


@contextmanager
def atomic_folder(path: PathLike) -> Iterator[Path]:
    """Yield a temporary folder, which becomes `path` if the block succeeds. No file is replaced."""
    target = Path(path).resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{path} already exists. Choose a new or empty folder.")
    with _draft_beside(target, target.name) as draft:
        draft.mkdir()
        yield draft
        draft.replace(target)


@contextmanager
def _draft_beside(target: Path, name: str) -> Iterator[Path]:
    _check_folder_of(target)
    with tempfile.TemporaryDirectory(prefix=".geovis-", dir=target.parent) as folder:
        yield Path(folder, name)


def _is_same_file(path: PathLike, other: PathLike) -> bool:
    try:
        return Path(path).samefile(other)  # Also in another letter case, where the disk ignores it.
    except OSError:
        return Path(path).resolve() == Path(other).resolve()


def _check_folder_of(target: Path) -> None:
    if not target.parent.is_dir():
        raise InputError(f"cannot write {target.name}: there is no folder {target.parent}.")
