"""Zones: our JSON, and the shapes of a LabelMe file."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import msgspec

from geovis_edge.data.zone import Zone
from geovis_edge.errors import InputError
from geovis_edge.formats.atomic import PathLike, atomic_output
from geovis_edge.formats.labelme import read_labelme
from geovis_edge.formats.text import read_json


class _Entry(msgspec.Struct):
    name: str | int
    box: tuple[float, float, float, float]


class _Document(msgspec.Struct):
    zones: list[_Entry] | None = None
    shapes: object = None


def read_zones(path: PathLike) -> list[Zone]:
    """Read our zones, or a LabelMe file, where each shape becomes its bounding box."""
    document = read_json(Path(path), _Document)
    if document.zones is not None:
        boxes = [(str(entry.name), entry.box) for entry in document.zones]
    elif document.shapes is not None:
        boxes = read_labelme(Path(path))
    else:
        raise InputError(f'{path}: expected "zones", or the "shapes" of LabelMe, but has neither.')
    try:
        return _distinct(Zone(name, box) for name, box in boxes)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def write_zones(zones: Iterable[Zone], path: PathLike) -> None:
    """Write our JSON, one zone a line."""
    entries = (_Entry(zone.name, zone.box) for zone in _distinct(zones))
    lines = b",\n".join(b"  " + msgspec.json.encode(entry, enc_hook=float) for entry in entries)
    with atomic_output(path) as draft:
        draft.write_bytes(b'{"zones": [\n' + lines + b"\n]}\n")


def _distinct(zones: Iterable[Zone]) -> list[Zone]:
    listed = list(zones)
    for name, count in Counter(zone.name for zone in listed).items():
        if count > 1:
            raise InputError(f'each zone needs its own name, but {count} are "{name}".')
    return listed
