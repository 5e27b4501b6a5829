"""Reading our tracks into chunks, as they are needed."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from geovis_edge.data.chunk import Chunk, Floats, Sightings
from geovis_edge.data.frame import Frame, Id
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.data.tracks import Tracks, picture_size
from geovis_edge.errors import InputError
from geovis_edge.formats.atomic import PathLike
from geovis_edge.formats.text import parse_json, read_lines
from geovis_edge.formats.tracks_jsonl.appearance import Appearance, unpack

_LINES_PER_CHUNK = 48  # With many more, the parsed numbers no longer fit the cache.
_CHARACTERS_PER_CHUNK = 8 << 20
_MAX_APPEARANCE_VALUES = 1 << 25  # Rows without a vector cost no text, but as much memory.
_MISSING_JOINT = (np.nan, np.nan, 0.0)
_KEYPOINTS = re.compile('"(?:keypoints|kpts|joints|landmarks)"')
_BOX = re.compile('"b?box')
_LIKE_OBJECTS = re.compile("obj|item|thing|detection|boxes", re.IGNORECASE)

Joint = Annotated[tuple[float | None, ...], msgspec.Meta(min_length=2, max_length=3)]


class Header(msgspec.Struct):
    skeleton: str | list[str]
    size: tuple[float, float]


class Person(msgspec.Struct, omit_defaults=True, gc=False):
    id: Id | None
    keypoints: Sequence[Joint | None]
    appearance: Appearance | None = None


class Object(msgspec.Struct, omit_defaults=True, kw_only=True, gc=False):
    id: Id | None
    name: str | None = None
    box: tuple[float | None, float | None, float | None, float | None] | None
    appearance: Appearance | None = None


class Line(msgspec.Struct, omit_defaults=True, gc=False):
    time: float
    people: list[Person] | None = None
    objects: list[Object] | None = None


def read_tracks_jsonl(path: PathLike) -> Tracks:
    """Read the header now, and the frames on each pass."""
    file = Path(path)
    number, text = next(_filled_lines(file), (1, ""))
    try:
        header = parse_json(text, Header, file, number)
    except InputError as error:
        raise InputError(
            f'{error} Tracks start with a header like {{"skeleton": "coco17", "size": [640, 480]}}.'
        ) from error
    try:
        skeleton, size = Skeleton.of(header.skeleton), picture_size(header.size)
    except InputError as error:
        raise InputError(f"{file}, line {number}: {error}") from error
    return Tracks(skeleton, size, partial(_read_chunks, file, file.absolute(), skeleton), str(file))


def parse_frame(text: str, skeleton: Skeleton, source: str) -> Frame:
    """One frame's line that came on its own, as in a message."""
    return next(iter(_to_chunk({1: _parse_line(text, Path(source), 1)}, skeleton)))


def _filled_lines(path: Path) -> Iterator[tuple[int, str]]:
    return ((n, text) for n, text in enumerate(read_lines(path), 1) if not text.isspace())


def _read_chunks(path: Path, location: Path, skeleton: Skeleton) -> Iterator[Chunk]:
    for lines in _batches(islice(_filled_lines(location), 1, None), path):
        try:
            yield _to_chunk(lines, skeleton)
        except InputError:
            yield from _until_fault(lines, skeleton, path)


def _batches(texts: Iterable[tuple[int, str]], path: Path) -> Iterator[dict[int, Line]]:
    """The frames before a bad line come before its error, so a crash costs only that line."""
    lines: dict[int, Line] = {}
    length, fault = 0, None
    try:
        for number, text in texts:
            lines[number] = _parse_line(text, path, number)
            length += len(text)
            if len(lines) == _LINES_PER_CHUNK or length > _CHARACTERS_PER_CHUNK:
                yield lines
                lines, length = {}, 0
    except InputError as error:
        fault = error
    if lines:
        yield lines
    if fault:
        raise fault


def _parse_line(text: str, path: Path, number: int) -> Line:
    line = parse_json(text, Line, path, number)
    # Keys of the user's own are welcome, but a misspelt one must not read as an empty scene.
    if line.people is None and line.objects is None and '"id"' in text.partition("[")[2]:
        raise InputError(f'{path}, line {number}: has ids, but none under "people" or "objects".')
    may_hide_people = not line.people and _KEYPOINTS.search(text)
    if may_hide_people or (not line.objects and _BOX.search(text)):
        for key, value in parse_json(text, dict[str, object], path, number).items():
            if key in Line.__struct_fields__ or not value:
                continue
            if may_hide_people and _KEYPOINTS.search(json.dumps({key: value})):
                raise InputError(f'{path}, line {number}: "{key}" must be "people".')
            if not line.objects and _LIKE_OBJECTS.search(key):
                raise InputError(f'{path}, line {number}: "{key}" must be "objects".')
    return line


def _until_fault(lines: dict[int, Line], skeleton: Skeleton, path: Path) -> Iterator[Chunk]:
    """Go line by line, to name the one at fault."""
    for number, line in lines.items():
        try:
            yield _to_chunk({number: line}, skeleton)
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from error


def _to_chunk(lines: dict[int, Line], skeleton: Skeleton) -> Chunk:
    people = [line.people or () for line in lines.values()]
    objects = [line.objects or () for line in lines.values()]
    with np.errstate(over="ignore"):  # The engine names a value that became infinite.
        return Chunk(
            np.array([line.time for line in lines.values()], np.float64),
            _people(people, skeleton),
            _objects(objects),
            list(lines),
        )


def _people(frames: Sequence[Sequence[Person]], skeleton: Skeleton) -> Sightings:
    rows, count = list(chain.from_iterable(frames)), len(skeleton)
    for person in rows:
        if len(person.keypoints) != count:
            raise InputError(f"person {person.id} has {skeleton.mismatch(len(person.keypoints))}")
    joints = [
        _MISSING_JOINT if joint is None else joint if len(joint) == 3 else (*joint, 1.0)
        for person in rows
        for joint in person.keypoints
    ]
    values = np.fromiter(chain.from_iterable(joints), np.float32, 3 * len(joints))
    ids = [person.id for person in rows]
    return Sightings.of(map(len, frames), ids, values.reshape(-1, count, 3), None, _vectors(rows))


def _objects(frames: Sequence[Sequence[Object]]) -> Sightings:
    rows = list(chain.from_iterable(frames))
    corners = chain.from_iterable([row.box or (None,) * 4 for row in rows])
    boxes = np.fromiter(corners, np.float32, 4 * len(rows)).reshape(-1, 4)
    ids, names = [row.id for row in rows], [row.name for row in rows]
    return Sightings.of(map(len, frames), ids, boxes, names, _vectors(rows))


def _vectors(rows: Sequence[Person | Object]) -> Floats | None:
    vectors = {i: unpack(row.appearance) for i, row in enumerate(rows) if row.appearance}
    widths = sorted({len(vector) for vector in vectors.values()})
    if not widths:
        return None
    if len(widths) > 1:
        raise InputError(f"appearance vectors need one width, but have {widths}.")
    if len(rows) * widths[0] > _MAX_APPEARANCE_VALUES:
        raise InputError(
            f"{len(rows)} appearance vectors of width {widths[0]} pass the limit of"
            f" {_MAX_APPEARANCE_VALUES:,} values."
        )
    table = np.full((len(rows), widths[0]), np.nan, np.float32)
    table[list(vectors)] = list(vectors.values())
    return table
