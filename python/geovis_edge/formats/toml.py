"""TOML files, with errors that name the key."""

import re
import sys
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from geovis_edge.errors import InputError

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

T = TypeVar("T")


def parse_toml(text: str) -> dict[str, Any]:
    """The tables of a document."""
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"not valid TOML: {error}.") from None
    except RecursionError:
        raise InputError("its lists or tables are nested too deeply.") from None


def convert(table: Any, shape: type[T], key: str = "", folder: Path = Path()) -> T:
    """A table as the given type. It stands under `key`, and its paths start at `folder`."""

    def as_path(_: type, value: Any) -> Path:
        if not isinstance(value, str):
            raise TypeError("expected a path, as text")
        return folder / Path(value).expanduser()

    try:
        # Not strict, since people quote numbers, and one from the environment is text.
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
