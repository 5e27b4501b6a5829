"""Writing our tracks: frame by frame while recording, or a whole recording at once."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np

from geovis_edge._engine import FrameChecker
from geovis_edge.data.chunk import Chunk, Floats, Sightings
from geovis_edge.data.frame import Frame
from geovis_edge.data.skeleton import Skeleton, SkeletonLike
from geovis_edge.data.tracks import Census, Tracks, picture_size
from geovis_edge.errors import InputError
from geovis_edge.formats.atomic import PathLike, atomic_output
from geovis_edge.formats.text import MAX_LINE_LENGTH
from geovis_edge.formats.tracks_jsonl.appearance import WIDEST_AS_LIST, Appearance, pack
from geovis_edge.formats.tracks_jsonl.reader import Header, Line, Object, Person


class TrackWriter:
    """Records frames. Each is in the file when `write` returns, so a crash loses none."""

    def __init__(self, path: PathLike, skeleton: SkeletonLike, size: tuple[int, int]) -> None:
        self._skeleton = Skeleton.of(skeleton)
        header = _header(self._skeleton, size)
        self._checker, self._name = FrameChecker(self._skeleton, *size), str(path)
        self._file = Path(path).open("ab", buffering=0)  # noqa: SIM115
        if self._file.tell():
            self.close()
            raise InputError(f"{path} already holds a recording. Choose another name.")
        self._append(header)

    def write(self, frame: Frame) -> None:
        """Add a frame. One that is refused leaves the file as it was."""
        chunk = Chunk.from_frames([frame], self._skeleton, self._checker, self._name)
        self._append(b"".join(_lines(chunk)))

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> "TrackWriter":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _append(self, data: bytes) -> None:
        end = self._file.seek(0, 2)
        try:
            while data:
                data = data[self._file.write(data) :]
        except BaseException:
            self._file.truncate(end)  # A full disk must not leave half a line.
            raise


def write_tracks(tracks: Tracks, path: PathLike) -> Census:
    """Write a whole recording, and say what it held. `path` is replaced only if all went well."""
    with atomic_output(path) as draft, draft.open("wb") as file:
        file.write(_header(tracks.skeleton, tracks.size))
        return Census.of(_written(tracks, file))


def _written(tracks: Tracks, file: BinaryIO) -> Iterator[Chunk]:
    checker = FrameChecker(tracks.skeleton, *tracks.size)
    for chunk in tracks.chunks():
        checker.check_chunk(chunk, tracks.source)
        file.writelines(_lines(chunk))
        yield chunk


def _header(skeleton: Skeleton, size: tuple[int, int]) -> bytes:
    header = Header(skeleton.name or list(skeleton.joints), picture_size(size))
    return msgspec.json.encode(header) + b"\n"


def _lines(chunk: Chunk) -> Iterator[bytes]:
    people, objects = _people(chunk.people), _objects(chunk.objects)
    for time, (first, last), (start, stop) in zip(
        chunk.times.tolist(),
        pairwise(chunk.people.offsets.tolist()),
        pairwise(chunk.objects.offsets.tolist()),
        strict=True,
    ):
        line = msgspec.json.encode(Line(time, people[first:last], objects[start:stop] or None))
        if len(line) >= MAX_LINE_LENGTH:
            raise InputError(
                f"the frame at {time} s is longer than the limit of {MAX_LINE_LENGTH >> 20} MiB."
            )
        yield line + b"\n"


def _people(people: Sightings) -> list[Person]:
    keypoints = _short_decimals(people.values)
    for row, joint in np.argwhere(np.isnan(people.values[..., :2]).any(axis=2)).tolist():
        keypoints[row][joint] = None
    return list(map(Person, people.ids, keypoints, _appearance(people)))


def _objects(objects: Sightings) -> list[Object]:
    names = objects.names or [None] * len(objects.ids)
    rows = zip(
        objects.ids, names, _short_decimals(objects.values), _appearance(objects), strict=True
    )
    return [Object(id=id, name=name, box=box, appearance=vector) for id, name, box, vector in rows]


def _appearance(sightings: Sightings) -> list[Appearance | None]:
    table = sightings.appearance
    if table is None:
        return [None] * len(sightings.ids)
    vectors = map(pack, table) if table.shape[1] > WIDEST_AS_LIST else _short_decimals(table)
    missing = np.all(np.isnan(table), axis=1)
    return [None if none else vector for none, vector in zip(missing, vectors, strict=True)]


def _short_decimals(values: Floats) -> list[Any]:
    """Rows that print as 523.6, not 523.5999755859375, and read back as the same float32."""
    exact = shortest = values.astype(np.float64, order="C")
    for decimals in (9, 5, 2):
        rounded = exact.round(decimals)
        shortest = np.where(rounded.astype(np.float32) == values, rounded, shortest)
    # As tuples of floats, which the garbage collector soon stops walking.
    rows = shortest.view([("", np.float64)] * values.shape[-1])
    return list(rows[..., 0].tolist())
