"""Many frames in columns, which is how recordings move through the package."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geovis_edge._engine import FrameChecker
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

    def part(self, start: int, stop: int) -> "Sightings":
        """The rows of some frames."""
        offsets = self.offsets[start : stop + 1]
        rows = slice(offsets[0], offsets[-1])
        return Sightings(
            offsets - offsets[0],
            self.ids[rows],
            self.values[rows],
            self.names and self.names[rows],
            None if self.appearance is None else self.appearance[rows],
        )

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
    def from_frames(
        cls,
        frames: Iterable[Frame],
        skeleton: Skeleton,
        checker: FrameChecker | None = None,
        source: str = "tracks",
    ) -> "Chunk":
        """Check and copy each frame as it comes. A `checker` knows the size and earlier frames."""
        checker = checker or FrameChecker(skeleton, 1, 1)
        times, people, objects = [], [], []
        for f in frames:
            try:
                checker.check(f)
            except InputError as error:
                when = f", at {f.time} s" if isinstance(f, Frame) else ""
                raise InputError(f"{source}{when}: {error}") from None
            times.append(float(f.time))
            people.append(_copy(f.person_ids, f.keypoints, None, f.person_appearance))
            objects.append(_copy(f.object_ids, f.boxes, f.object_names, f.object_appearance))
        return cls(
            np.array(times, np.float64), _join(people, (len(skeleton), 3)), _join(objects, (4,))
        )

    def part(self, start: int, stop: int) -> "Chunk":
        """Some of the frames."""
        return Chunk(
            self.times[start:stop],
            self.people.part(start, stop),
            self.objects.part(start, stop),
            None if self.lines is None else self.lines[start:stop],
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


def plain_ids(ids: Ids) -> list[Id | None]:
    """Ids as Python's integers and strings. Trackers give arrays, and some give whole floats."""
    listed = ids.tolist() if hasattr(ids, "tolist") else ids
    return [id if id is None else str(id) if isinstance(id, str) else int(id) for id in listed]


class _Rows(NamedTuple):
    ids: list[Id | None]
    values: Floats
    names: list[str | None]
    appearance: Floats | None


def _copy(
    ids: Ids | None,
    values: ArrayLike | None,
    names: Sequence[str | None] | None,
    appearance: ArrayLike | None,
) -> _Rows:
    if ids is None or not len(ids):
        return _Rows([], np.empty(0, np.float32), [], None)
    return _Rows(
        plain_ids(ids),
        np.array(values, np.float32),
        [None] * len(ids) if names is None else [name and str(name) for name in names],
        None if appearance is None else np.array(appearance, np.float32),
    )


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
