"""Reading a site's TOML file, with errors that name the key."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from geovis_edge.errors import GeoVisError, InputError
from geovis_edge.formats.atomic import PathLike
from geovis_edge.formats.text import read_lines
from geovis_edge.serve.settings import CameraSettings, Database, Site
from geovis_edge.video.source import Source

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

T = TypeVar("T")

_VARIABLE = re.compile(r"\$?\{(GEOVIS_\w+)\}")


@contextmanager
def blaming(key: str) -> Iterator[None]:
    """Put the key at fault before an error's text."""
    try:
        yield
    except GeoVisError as error:
        raise type(error)(f"{key}: {error}") from None
    except OSError as error:
        raise InputError(f"{key}: {error}") from None


def read_site(path: PathLike) -> Site:
    """Read and check the file. Its paths start at its own folder."""
    text, folder = "".join(read_lines(Path(path))), Path(path).absolute().parent
    with blaming(str(path)):
        try:
            tables = _with_variables(tomllib.loads(text), "")
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"not valid TOML: {error}.") from None
        except RecursionError:
            raise InputError("its tables or lists are nested too deeply.") from None
        # msgspec does not say which entry of a mapping is at fault.
        if isinstance(cameras := tables.get("cameras"), dict):
            for name, table in cameras.items():
                camera = _convert(table, CameraSettings, f"cameras.{name}", folder)
                cameras[name] = _located(camera, folder)
        tables.setdefault("database", Database(folder / Database().path))
        if isinstance(tables["database"], dict):
            tables["database"].setdefault("path", str(Database().path))
        return _convert(tables, Site, "", folder)


def _with_variables(value: Any, key: str) -> Any:
    if isinstance(value, dict):
        return {k: _with_variables(v, f"{key}.{k}".lstrip(".")) for k, v in value.items()}
    if not isinstance(value, str):
        return value
    for name in _VARIABLE.findall(value):
        if name not in os.environ:
            raise InputError(f"{key}: the environment variable {name} is not set.")
    return _VARIABLE.sub(lambda match: os.environ[match[1]], value)


def _convert(table: Any, shape: type[T], key: str, folder: Path) -> T:
    def as_path(_: type, value: Any) -> Path:
        if not isinstance(value, str):
            raise TypeError("expected a path, as text")
        return folder / Path(value).expanduser()

    try:
        # Not strict, since a number from the environment is text.
        return msgspec.convert(table, shape, strict=False, dec_hook=as_path)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$")
        place = key + place.rstrip("`")
        if field := re.fullmatch(
            r"Object (contains unknown|missing required) field `(.*)`", problem
        ):
            place += f".{field[2]}"
            problem = "unknown key" if "unknown" in field[1] else "is missing"
        parts = (place.lstrip("."), problem.replace("`", "").rstrip("."))
        raise InputError(": ".join(filter(None, parts)) + ".") from None


def _located(camera: CameraSettings, folder: Path) -> CameraSettings:
    """Place the values that may be a name or a path."""
    if Path(camera.model).suffix:
        camera = replace(camera, model=str(folder / Path(camera.model).expanduser()))
    if camera.appearance and Path(camera.appearance).suffix:
        camera = replace(camera, appearance=str(folder / Path(camera.appearance).expanduser()))
    if camera.source is not None and (file := Source.of(camera.source).path):
        camera = replace(camera, source=str(folder / file.expanduser()))
    return camera
