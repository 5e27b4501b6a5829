"""A camera's recent skeletons, kept in memory to draw the heat map and to suggest zones."""

from collections import deque
from itertools import chain
from math import inf
from typing import Any

import numpy as np

from geovis_edge.data.chunk import Chunk, Sightings
from geovis_edge.data.frame import Id
from geovis_edge.data.tracks import Tracks
from geovis_edge.serve.lines import View
from geovis_edge.zones import mine_zones

_PERIOD = 0.24  # The miner averages over half a second, for which two frames are enough.
_GRID = 64
_BYTES_FOR_A_FRAME = 250


class Hands:
    """The oldest frames give way once `budget` bytes are held."""

    def __init__(self, view: View, budget: int) -> None:
        self.view, self._room = view, budget
        self._frames: deque[tuple[float, list[Id | None], bytes]] = deque()
        self._last = -inf

    def __bool__(self) -> bool:
        return bool(self._frames)

    def add(self, time: float, ids: list[Id | None], keypoints: bytes) -> None:
        """Take one or more people's float32 keypoints. Times must rise."""
        if time - self._last < _PERIOD:
            return
        self._last = time
        self._frames.append((time, ids, keypoints))
        self._room -= len(keypoints) + _BYTES_FOR_A_FRAME
        while self._room < 0 and len(self._frames) > 1:
            self._room += len(self._frames.popleft()[2]) + _BYTES_FOR_A_FRAME

    def survey(self) -> dict[str, Any]:
        """The zones to suggest, and the heat as [x, y, share of the hottest cell]."""
        skeleton, size = self.view
        times, ids, keypoints = zip(*self._frames.copy(), strict=True)
        rows = [*chain.from_iterable(ids)]
        values = np.frombuffer(b"".join(keypoints), np.float32)
        people = Sightings.of(map(len, ids), rows, values.reshape(len(rows), len(skeleton), -1))
        nothing = Sightings.of([0] * len(times), [], np.zeros((0, 4), np.float32))
        chunk = Chunk(np.array(times), people, nothing)
        mining = mine_zones(Tracks(skeleton, size, lambda: [chunk], "this camera"))
        heat, _ = np.histogramdd(mining.places, _GRID, [(0, 1)] * 2, weights=mining.weights)
        cells = np.column_stack([(np.argwhere(heat) + 0.5) / _GRID, heat[heat > 0] / heat.max()])
        return {"suggested": mining.zones, "heat": cells.round(4).tolist()}
