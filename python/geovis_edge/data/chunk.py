"""Many frames in columns, which is how recordings move through the package."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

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
    def from_frames(cls, frames: Sequence[Frame], skeleton: Skeleton) -> "Chunk":
        """Join frames. Only shapes are checked here; the engine checks values."""
        people = [(f.keypoints, f.person_ids, None, f.person_appearance) for f in frames]
        objects = [(f.boxes, f.object_ids, f.object_names, f.object_appearance) for f in frames]
        return cls(
            np.array([frame.time for frame in frames], np.float64),
            _join(people, (len(skeleton), 3)),
            _join(objects, (4,)),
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


_Rows = tuple[ArrayLike | None, Ids | None, Sequence[str | None] | None, ArrayLike | None]


def _join(frames: Sequence[_Rows], shape: tuple[int, ...]) -> Sightings:
    offsets = np.cumsum([0, *(0 if ids is None else len(ids) for _, ids, _, _ in frames)])
    values = np.ones((offsets[-1], *shape), np.float32)
    all_ids: list[Id | None] = []
    all_names: list[str | None] = []
    appearance = None
    for (rows, ids, names, vectors), start in zip(frames, offsets, strict=False):
        if ids is None or not len(ids):
            continue
        array, span = np.asarray(rows, np.float32), slice(start, start + len(ids))
        if array.shape[:-1] != (len(ids), *shape[:-1]):
            raise InputError(f"expected {len(ids)} rows of shape {shape}, but got {array.shape}.")
        values[span, ..., : array.shape[-1]] = array
        all_ids += ids.tolist() if isinstance(ids, np.ndarray) else ids
        all_names += [None] * len(ids) if names is None else names
        if vectors is not None:
            if appearance is None:
                appearance = np.full((offsets[-1], np.shape(vectors)[1]), np.nan, np.float32)
            appearance[span] = vectors
    return Sightings(offsets, all_ids, values, all_names if any(all_names) else None, appearance)
