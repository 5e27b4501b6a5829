"""A rules file: TOML, with a `[[rules]]` table for each rule."""

from pathlib import Path

import msgspec

from geovis_edge.data.rule import Rule
from geovis_edge.errors import InputError
from geovis_edge.formats.atomic import PathLike
from geovis_edge.formats.text import read_lines
from geovis_edge.formats.toml import convert, parse_toml


class _Document(msgspec.Struct, forbid_unknown_fields=True):
    rules: list[Rule]


def read_rules(path: PathLike) -> list[Rule]:
    """Read the rules, in the file's order."""
    text = "".join(read_lines(Path(path)))
    try:
        return convert(parse_toml(text), _Document).rules
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
