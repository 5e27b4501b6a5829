"""Many frames in columns, which is how recordings move through the package."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geovis_edge.data.frame import Frame, Id, Ids
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.errors import InputError

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Sightings:
    """The people or the objects of a chunk. Frame i owns rows `offsets[i]:offsets[i + 1]`."""

    offsets: NDArray[np.int64]
    ids: list[Id | None]
    values: Floats
    """(rows, joints, 2 or 3) keypoints, or (rows, 4) boxes."""
    names: list[str | None] | None = None
    appearance: Floats | None = None
    """(rows, width); NaN where a row has none."""

    @classmethod
    def of(
        cls,
        counts: Iterable[int],
        ids: list[Id | None],
        values: Floats,
        names: list[str | None] | None = None,
        appearance: Floats | None = None,
    ) -> "Sightings":
        """Take the number of rows in each frame."""
        offsets = np.fromiter(accumulate(counts, initial=0), np.int64)
        return cls(offsets, ids, values, names if names and any(names) else None, appearance)

    def frame_of_rows(self) -> NDArray[np.int64]:
        """The index of each row's frame."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))


@dataclass(frozen=True)
class Chunk:
    """Consecutive frames."""

    times: NDArray[np.float64]
    people: Sightings
    objects: Sightings
    lines: Sequence[int] | None = None
    """Each frame's line in its file, for error messages."""

    @classmethod
    def from_frames(cls, frames: Iterable[Frame], skeleton: Skeleton) -> "Chunk":
        """Copy each frame as it comes. Only shapes are checked here; the engine checks values."""
        times, people, objects = [], [], []
        for frame in frames:
            try:
                times.append(float(frame.time))
                people.append(_copy_people(frame, skeleton))
                objects.append(_copy_objects(frame))
            except (TypeError, ValueError) as error:
                raise InputError(f"the frame at {frame.time} s: {error}") from error
        return cls(
            np.array(times, np.float64), _join(people, (len(skeleton), 3)), _join(objects, (4,))
        )

    def __len__(self) -> int:
        return len(self.times)

    def __iter__(self) -> Iterator[Frame]:
        people, objects = self.people, self.objects
        spans = zip(
            pairwise(people.offsets.tolist()), pairwise(objects.offsets.tolist()), strict=True
        )
        for time, (person_span, object_span) in zip(self.times.tolist(), spans, strict=True):
            p, o = slice(*person_span), slice(*object_span)
            yield Frame(
                time,
                people.values[p],
                people.ids[p],
                objects.values[o],
                objects.ids[o],
                None if objects.names is None else objects.names[o],
                None if people.appearance is None else people.appearance[p],
                None if objects.appearance is None else objects.appearance[o],
            )


def plain_ids(ids: Any) -> list[Id | None]:
    """Ids as Python's integers and strings. Trackers give arrays, and some give floats."""
    listed = ids.tolist() if hasattr(ids, "tolist") else ids
    if isinstance(listed, str) or not isinstance(listed, Iterable):
        raise InputError(f"expected a list of ids, but got {ids!r}.")
    return [id if type(id) is int or type(id) is str else _plain_id(id) for id in listed]


def _plain_id(id: object) -> Id | None:
    if id is None or isinstance(id, str):
        return None if id is None else str(id)
    if isinstance(id, Real) and not isinstance(id, bool):
        if isinstance(id, Integral):
            return int(id)
        if float(id).is_integer():
            return int(float(id))
    raise InputError(f"an id is an integer or a string, not {id!r}.")


class _Rows(NamedTuple):
    ids: list[Id | None]
    values: Floats
    names: list[str | None]
    appearance: Floats | None


def _copy_people(frame: Frame, skeleton: Skeleton) -> _Rows:
    ids, values = _copy(frame.person_ids, frame.keypoints, "person_ids", "keypoints")
    if ids and (values.ndim != 3 or values.shape[2] not in (2, 3)):
        raise InputError(f"keypoints need the shape (people, joints, 2 or 3), not {values.shape}.")
    if ids and values.shape[1] != len(skeleton):
        raise InputError(f"person {ids[0]} has {skeleton.mismatch(values.shape[1])}")
    return _Rows(ids, values, [], _copy_appearance(frame.person_appearance, len(ids)))


def _copy_objects(frame: Frame) -> _Rows:
    ids, values = _copy(frame.object_ids, frame.boxes, "object_ids", "boxes")
    if ids and values.shape[1:] != (4,):
        raise InputError(f"boxes need the shape (objects, 4), not {values.shape}.")
    given = [None] * len(ids) if frame.object_names is None else frame.object_names
    names = [None if name is None else str(name) for name in given]
    if len(names) != len(ids):
        raise InputError(f"there are {len(ids)} object_ids, but {len(names)} object_names.")
    return _Rows(ids, values, names, _copy_appearance(frame.object_appearance, len(ids)))


def _copy(
    ids: Ids | None, rows: ArrayLike | None, ids_field: str, rows_field: str
) -> tuple[list[Id | None], Floats]:
    listed = [] if ids is None else plain_ids(ids)
    values = np.array([] if rows is None else rows, np.float32, ndmin=1)
    if len(listed) != (count := len(values) if values.size else 0):
        raise InputError(f"there are {len(listed)} {ids_field}, but {rows_field} has {count} rows.")
    return listed, values


def _copy_appearance(vectors: ArrayLike | None, count: int) -> Floats | None:
    if vectors is None or not count:
        return None
    table = np.array(vectors, np.float32)
    if table.ndim != 2 or len(table) != count:
        raise InputError(f"appearance needs the shape ({count}, width), not {table.shape}.")
    return table


def _join(frames: Sequence[_Rows], shape: tuple[int, ...]) -> Sightings:
    ids = list(chain.from_iterable(rows.ids for rows in frames))
    widths = sorted({rows.appearance.shape[1] for rows in frames if rows.appearance is not None})
    if len(widths) > 1:
        raise InputError(f"appearance vectors need one width, but have {widths}.")
    values = np.ones((len(ids), *shape), np.float32)
    appearance = np.full((len(ids), *widths), np.nan, np.float32) if widths else None
    stop = 0
    for rows in frames:
        start, stop = stop, stop + len(rows.ids)
        if rows.ids:
            values[start:stop, ..., : rows.values.shape[-1]] = rows.values
        if appearance is not None and rows.appearance is not None:
            appearance[start:stop] = rows.appearance
    names = list(chain.from_iterable(rows.names for rows in frames))
    return Sightings.of((len(rows.ids) for rows in frames), ids, values, names, appearance)
