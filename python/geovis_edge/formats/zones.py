"""Zones and areas: our JSON, and the shapes of a LabelMe file."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

import msgspec

from geovis_edge.data.rule import Rule
from geovis_edge.data.zone import Area, Zone
from geovis_edge.errors import InputError
from geovis_edge.formats.atomic import PathLike, atomic_output
from geovis_edge.formats.labelme import read_labelme
from geovis_edge.formats.text import read_json

Named = TypeVar("Named", Zone, Area, Rule)


class _ZoneEntry(msgspec.Struct):
    name: str | int
    box: tuple[float, float, float, float]


class _AreaEntry(msgspec.Struct):
    name: str | int
    polygon: tuple[tuple[float, float], ...]


class _Document(msgspec.Struct):
    zones: list[_ZoneEntry] | None = None
    areas: list[_AreaEntry] | None = None
    shapes: object = None


def read_zones(path: PathLike) -> list[Zone]:
    """Read our zones, or a LabelMe file, where each shape becomes its bounding box."""
    return read_layout(path)[0]


def read_areas(path: PathLike) -> list[Area]:
    """Read the areas of a zones file."""
    return read_layout(path)[1]


def read_layout(path: PathLike) -> tuple[list[Zone], list[Area]]:
    """Read both the zones and the areas."""
    document = read_json(Path(path), _Document)
    if document.zones is None and document.shapes is not None:
        boxes = read_labelme(Path(path))
    elif document.zones is not None or document.areas:
        boxes = [(str(entry.name), entry.box) for entry in document.zones or ()]
    else:
        raise InputError(f'{path}: expected "zones", or the "shapes" of LabelMe, but has neither.')
    try:
        return (
            distinct(Zone(name, box) for name, box in boxes),
            distinct(Area(str(entry.name), entry.polygon) for entry in document.areas or ()),
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def write_zones(zones: Iterable[Zone], path: PathLike, areas: Iterable[Area] = ()) -> None:
    """Write our JSON, one zone or area a line."""
    text = b'{"zones": ' + _lines(distinct(zones))
    if listed := distinct(areas):
        text += b', "areas": ' + _lines(listed)
    with atomic_output(path) as draft:
        draft.write_bytes(text + b"}\n")


def distinct(items: Iterable[Named]) -> list[Named]:
    """Refuse two zones, areas or rules of one name."""
    listed = list(items)
    for name, count in Counter(item.name for item in listed).items():
        if count > 1:
            kind = type(listed[0]).__name__.lower()
            raise InputError(f'each {kind} needs its own name, but {count} are "{name}".')
    return listed


def _lines(places: list[Named]) -> bytes:
    lines = b",\n".join(b"  " + msgspec.json.encode(place, enc_hook=_plain) for place in places)
    return b"[\n" + lines + b"\n]"


def _plain(value: object) -> object:
    return value.tolist()  # type: ignore[attr-defined]  # numpy's numbers and arrays
