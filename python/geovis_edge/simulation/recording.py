"""The frames of a simulated recording."""

import numpy as np

from geovis_edge.data.chunk import Chunk, Sightings
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.data.tracks import FRAMES_PER_CHUNK, Tracks
from geovis_edge.errors import InputError
from geovis_edge.simulation.keyframes import Array


def frame_times(duration: float, rate: float) -> Array:
    """The times of `duration` seconds at `rate` frames a second."""
    if not (0 < duration < np.inf and 0 < rate < np.inf):
        raise InputError(
            f"a scene needs a duration and a rate above 0, but got {duration} s at {rate} fps."
        )
    return np.arange(max(1, round(duration * rate)), dtype=np.float64) / rate


def as_tracks(whole: Chunk, skeleton: Skeleton, size: tuple[int, int], name: str) -> Tracks:
    """Serve one long chunk in pieces of the usual length."""
    spans = [slice(at, at + FRAMES_PER_CHUNK) for at in range(0, len(whole), FRAMES_PER_CHUNK)]
    chunks = [Chunk(whole.times[s], _cut(whole.people, s), _cut(whole.objects, s)) for s in spans]
    return Tracks(skeleton, size, lambda: chunks, name)


def _cut(sightings: Sightings, frames: slice) -> Sightings:
    offsets = sightings.offsets[frames.start : frames.stop + 1]
    rows = slice(offsets[0], offsets[-1])
    return Sightings(
        offsets - offsets[0],
        sightings.ids[rows],
        sightings.values[rows],
        None if sightings.names is None else sightings.names[rows],
        None if sightings.appearance is None else sightings.appearance[rows],
    )
