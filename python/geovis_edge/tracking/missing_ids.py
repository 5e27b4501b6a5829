"""Ids for a recording that was never tracked."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from geovis_edge._engine import MOST_IN_FRAME
from geovis_edge.data.chunk import Chunk, Sightings
from geovis_edge.data.frame import Id, is_tracked
from geovis_edge.errors import InputError
from geovis_edge.tracking.tracker import Tracker, skeleton_boxes

_WARM_UP = 10
"""Frames for which a tracker may hold its first id back."""


class IdGiver:
    """Tracks the people, or the objects, of one recording's chunks in their order."""

    def __init__(self, source: str) -> None:
        self._source, self._tracker = source, Tracker()

    def give(
        self, times: NDArray[np.float64], rows: Sightings, scores: Sequence[float] | None = None
    ) -> Sightings:
        """The same rows with ids."""
        boxes = skeleton_boxes(rows.values) if rows.values.ndim == 3 else rows.values
        ids: list[Id | None] = []
        for time, (start, stop) in zip(times, pairwise(rows.offsets.tolist()), strict=True):
            if stop - start > MOST_IN_FRAME:  # The tracker's cost grows with the square.
                raise InputError(
                    f"{self._source}, at {time} s: {stop - start} detections in one frame pass"
                    f" the limit of {MOST_IN_FRAME}."
                )
            if start < stop:
                here = slice(start, stop)
                names = rows.names and rows.names[here]
                ids += self._tracker.update(time, boxes[here], scores and scores[here], names)
        return replace(rows, ids=ids)


def with_ids(chunks: Callable[[], Iterable[Chunk]], source: str) -> Iterator[Chunk]:
    """One pass, in which people get ids if none of them has one, and objects likewise."""
    givers: dict[str, IdGiver | None] = {}
    for chunk in chunks():
        given = {}
        for kind, rows in (("people", chunk.people), ("objects", chunk.objects)):
            if rows.ids and kind not in givers:
                has_ids = any(map(is_tracked, rows.ids)) or not _is_untracked(chunks(), kind)
                givers[kind] = None if has_ids else IdGiver(source)
            if giver := givers.get(kind):
                given[kind] = giver.give(chunk.times, rows)
        yield replace(chunk, **given) if given else chunk  # type: ignore[arg-type]


def _is_untracked(chunks: Iterable[Chunk], kind: str) -> bool:
    frames = 0
    with suppress(InputError):  # The pass itself reports a bad line, after the frames before it.
        for chunk in chunks:
            rows: Sightings = getattr(chunk, kind)
            if any(map(is_tracked, rows.ids)):
                return False
            frames += int(np.count_nonzero(np.diff(rows.offsets)))
    return frames > _WARM_UP
