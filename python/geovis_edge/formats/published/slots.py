"""Recordings as datasets store them: arrays of (frames, slots, ...), a slot for each entity."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geovis_edge.data.chunk import Chunk, Sightings
from geovis_edge.data.frame import Id
from geovis_edge.data.tracks import FRAMES_PER_CHUNK


@dataclass(frozen=True)
class Slots:
    """Keypoints or boxes. A slot that holds only zeros or NaN is empty in that frame."""

    ids: Sequence[Id]
    values: NDArray[Any]
    names: Sequence[str] | None = None
    appearance: NDArray[Any] | None = None

    def sightings(self, frames: slice) -> Sightings:
        values = self.values[frames].astype(np.float32)
        places = np.nan_to_num(values[..., :2] if values.ndim == 4 else values)
        present = places.any(axis=tuple(range(2, values.ndim)))
        slots = np.nonzero(present)[1].tolist()
        appearance = None if self.appearance is None else self.appearance[frames][present]
        return Sightings.of(
            np.count_nonzero(present, axis=1),
            [self.ids[slot] for slot in slots],
            values[present],
            None if self.names is None else [self.names[slot] for slot in slots],
            None if appearance is None else appearance.astype(np.float32),
        )


def chunks_of(people: Slots, objects: Slots, fps: float) -> Iterator[Chunk]:
    """The frames of slots of equal length."""
    times = (np.arange(len(people.values)) / fps).round(6)
    for start in range(0, len(times), FRAMES_PER_CHUNK):
        frames = slice(start, start + FRAMES_PER_CHUNK)
        yield Chunk(times[frames], people.sightings(frames), objects.sightings(frames))
