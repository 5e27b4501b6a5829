"""What one entity's segments say at given times."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from geovis_edge._engine import TIME_TOLERANCE
from geovis_edge.data.frame import Id
from geovis_edge.data.timeline import Segment

Codes = NDArray[np.int64]
Times = NDArray[np.float64]

UNLABELLED = -1


def rows_at(segments: Sequence[Segment], times: Times) -> Codes:
    """The index of the segment that covers each of the rising `times`, or -1.

    Where segments overlap, the later one in the list wins.
    """
    spans = [(s.start, math.inf if s.end is None else s.end) for s in segments]
    frames = np.searchsorted(times, np.reshape(spans, (-1, 2)) - TIME_TOLERANCE)
    rows = np.full(len(times), UNLABELLED, np.int64)
    for row, (first, stop) in enumerate(frames.tolist()):
        rows[first:stop] = row
    return rows


def labels_at(
    segments: Sequence[Segment], times: Times, classes: Sequence[str], targets: Sequence[Id] = ()
) -> tuple[Codes, Codes]:
    """Each rising time's label as an index in `classes`, and its target as one in `targets`.

    Either is -1 where there is none, or where it is not in the list. Targets compare by text.
    """
    rows = rows_at(segments, times)
    return (
        _indices([s.label for s in segments], classes)[rows],
        _indices([s.target for s in segments], targets)[rows],
    )


def _indices(values: Sequence[Id | None], names: Sequence[Id]) -> Codes:
    index = {str(name): i for i, name in enumerate(names)}
    found = [UNLABELLED if v is None else index.get(str(v), UNLABELLED) for v in values]
    # Row -1 reads the extra last entry.
    return np.array([*found, UNLABELLED], np.int64)
