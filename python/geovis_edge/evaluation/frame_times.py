"""A clip's frame times, without parsing its file a second time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from geovis_edge.data.chunk import Chunk
from geovis_edge.data.dataset import Clip
from geovis_edge.data.tracks import Tracks


@dataclass
class _TimedPasses:
    tracks: Tracks
    times: NDArray[np.float64] | None = None

    def __call__(self) -> Iterator[Chunk]:
        times = []
        for chunk in self.tracks.chunks():
            times.append(chunk.times)
            yield chunk
        self.times = np.concatenate([[], *times])


def keeping_times(clip: Clip) -> Clip:
    """The same clip, whose tracks remember their times from any whole pass."""
    return replace(clip, tracks=replace(clip.tracks, chunks=_TimedPasses(clip.tracks)))


def frame_times(clip: Clip) -> NDArray[np.float64]:
    """The remembered times, or else those of a new pass."""
    passes = clip.tracks.chunks
    if isinstance(passes, _TimedPasses) and passes.times is not None:
        return passes.times
    return np.concatenate([[], *(chunk.times for chunk in passes())])
