"""Reading our tracks into chunks, as they are needed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from geovis_edge import _engine
from geovis_edge.data.chunk import Chunk, Floats, Sightings
from geovis_edge.data.frame import Id
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.data.tracks import Tracks, picture_size
from geovis_edge.errors import InputError
from geovis_edge.formats.atomic import PathLike
from geovis_edge.formats.text import parse_json, read_lines
from geovis_edge.formats.tracks_jsonl.appearance import Appearance, unpack

_LINES_PER_CHUNK = 48
_CHARACTERS_PER_CHUNK = 8 << 20
_MAX_APPEARANCE_VALUES = 1 << 25  # Rows without a vector cost no text, but as much memory.
_STRING_OR_CONSTANT = re.compile(r'"(?:[^"\\]|\\.)*"?|NaN|Infinity')
_CONSTANTS = {"NaN": "null", "Infinity": "1e300"}
_KEYPOINTS = re.compile('"(?:keypoints|kpts|joints|landmarks)"')
_LIKE_OBJECTS = re.compile("obj|item|thing|detection|boxes", re.IGNORECASE)

Joint = Annotated[tuple[float | None, ...], msgspec.Meta(min_length=2, max_length=3)]


class Header(msgspec.Struct):
    skeleton: str | list[str]
    size: tuple[float, float]


class Person(msgspec.Struct, omit_defaults=True, gc=False):
    id: Id | None
    keypoints: msgspec.Raw
    """A list of `Joint | None`, which the engine parses."""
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


class _PlainLine(Line, forbid_unknown_fields=True, gc=False):
    pass


_decode_plain = msgspec.json.Decoder(_PlainLine, strict=False).decode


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


def parse_lines(lines: Sequence[bytes], skeleton: Skeleton, source: str) -> Chunk:
    """Frames that came on their own, as in messages. Their times may be in any order."""
    path = Path(source)
    return _to_chunk({n: _parse_line(line, path, n) for n, line in enumerate(lines, 1)}, skeleton)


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


def _parse_line(text: str | bytes, path: Path, number: int) -> Line:
    try:
        return _decode_plain(text)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        pass
    try:
        text = text if isinstance(text, str) else text.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text.") from None
    if "NaN" in text or "Infinity" in text:  # Python writes them, but they are no JSON.
        text = _STRING_OR_CONSTANT.sub(lambda found: _CONSTANTS.get(found[0], found[0]), text)
    line = parse_json(text, Line, path, number)
    if not (line.people and line.objects):
        _check_own_keys(line, parse_json(text, dict[str, msgspec.Raw], path, number), path, number)
    return line


def _check_own_keys(line: Line, fields: dict[str, msgspec.Raw], path: Path, number: int) -> None:
    """Keys of the user's own are welcome, but a misspelt one must not read as an empty scene."""
    for key in fields.keys() - Line.__struct_fields__:
        text = f'"{key}":{bytes(fields[key]).decode()}'
        if not line.people and _KEYPOINTS.search(text):
            raise InputError(f'{path}, line {number}: "{key}" must be "people".')
        if not line.objects and _LIKE_OBJECTS.search(key) and "box" in text.partition(":")[2]:
            raise InputError(f'{path}, line {number}: "{key}" must be "objects".')
        if line.people is None and line.objects is None and '"id"' in text.partition("[")[2]:
            raise InputError(
                f'{path}, line {number}: has ids, but none under "people" or "objects".'
            )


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
    rows = list(chain.from_iterable(frames))
    values, misshapen = _engine.parse_joints([row.keypoints for row in rows], len(skeleton))
    if misshapen >= 0:
        raise InputError(f"person {rows[misshapen].id} has {_fault(rows[misshapen], skeleton)}")
    return Sightings.of(map(len, frames), [row.id for row in rows], values, None, _vectors(rows))


def _fault(person: Person, skeleton: Skeleton) -> str:
    try:
        joints = msgspec.json.decode(person.keypoints, type=list[Joint | None])
    except msgspec.ValidationError as error:
        return f"a bad value: {str(error).replace('$', 'keypoints')}."
    return skeleton.mismatch(len(joints))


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
