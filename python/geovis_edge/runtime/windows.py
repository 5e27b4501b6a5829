"""One label for each person in each window of a recording, as in the scene paper."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby, pairwise
from operator import itemgetter

import numpy as np

from geovis_edge._engine import TIME_TOLERANCE
from geovis_edge.data.chunk import Chunk
from geovis_edge.data.timeline import Segment, Timeline
from geovis_edge.data.tracks import Tracks
from geovis_edge.errors import InputError
from geovis_edge.runtime.given_segments import label_given


def classify_windows(
    recognize: Callable[[Tracks], Timeline], tracks: Tracks, seconds: float, rate: float
) -> Iterator[Segment]:
    """Each window is read as a recording of its own, so nothing outside it has a say."""
    if not (isinstance(seconds, int | float) and seconds >= 1 / rate):
        raise InputError(
            f"a window needs at least one step of {1 / rate:g} seconds, but got {seconds!r}."
        )
    for end, parts in groupby(_cut(tracks, seconds), itemgetter(0)):
        found = recognize(replace(tracks, chunks=[chunk for _, chunk in parts].copy))
        stays = (
            Segment("person", own[0].id, own[0].start, min(own[-1].end or end, end), "")
            for own in found.by_entity().values()
        )
        yield from label_given(stays, found)


def _cut(tracks: Tracks, seconds: float) -> Iterator[tuple[float, Chunk]]:
    """Each part of a chunk that lies in one window, after that window's end."""
    first = None
    for chunk in filter(len, tracks.chunks()):
        first = float(chunk.times[0]) if first is None else first
        windows = (chunk.times - first + TIME_TOLERANCE) // seconds
        edges = [0, *np.flatnonzero(np.diff(windows)) + 1, len(chunk)]
        for start, stop in pairwise(edges):
            yield first + (float(windows[start]) + 1) * seconds, chunk.part(start, stop)
