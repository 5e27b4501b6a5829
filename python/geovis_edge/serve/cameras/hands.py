"""A camera's recent skeletons, kept in memory to draw the heat map and to suggest zones."""

from collections.abc import Sequence
from math import inf
from typing import Any

import numpy as np

from geovis_edge.data.chunk import Chunk, Sightings, plain_ids
from geovis_edge.data.frame import Frame, is_tracked
from geovis_edge.data.joints import locate_joints
from geovis_edge.data.tracks import Tracks
from geovis_edge.data.zone import Zone
from geovis_edge.serve.cameras.lines import View
from geovis_edge.zones import mine_zones

_PERIOD = 0.24  # The miner averages over half a second, for which two frames are enough.
_GRID = 64
_LIMBS = ("left_ankle", "right_ankle", "left_wrist", "right_wrist")
_RECENT_ROWS, _ENOUGH_FEET = 512, 80  # Both feet for ten seconds.


class Hands:
    """A ring of `budget` bytes, taken at once so that the service's memory does not grow."""

    def __init__(self, view: View, budget: int) -> None:
        self.view = view
        row = np.dtype([("time", "f8"), ("id", "i8"), ("keypoints", "f4", (len(view.skeleton), 3))])
        self._rows = np.ones(max(budget // row.itemsize, 1), row)
        self._written, self._last = 0, -inf

    def add(self, time: float, frame: Frame) -> None:
        """Take a frame that a stream has accepted. Times must rise."""
        if time - self._last < _PERIOD or frame.person_ids is None:
            return
        self._last = time
        for id, keypoints in zip(
            plain_ids(frame.person_ids), np.asarray(frame.keypoints), strict=True
        ):
            if is_tracked(id):
                row = self._rows[self._written % len(self._rows)]
                row["time"], row["id"] = time, hash(str(id))
                row["keypoints"][:, : keypoints.shape[1]] = keypoints
                self._written += 1

    def on_floor(self, zones: Sequence[Zone]) -> list[str]:
        """The zones in which feet have lately been more often than hands."""
        if not zones or not self._written:
            return []
        count = min(self._written, len(self._rows), _RECENT_ROWS)
        rows = self._rows.take(range(self._written - count, self._written), mode="wrap")
        limbs = locate_joints(rows["keypoints"], self.view.skeleton, _LIMBS) / self.view.size
        x, y = limbs.transpose(2, 1, 0)
        found = []
        for zone in zones:
            left, top, right, bottom = zone.box
            inside = (left < x) & (x < right) & (top < y) & (y < bottom)
            feet, hands = int(inside[:2].sum()), int(inside[2:].sum())
            if feet > max(hands, _ENOUGH_FEET):
                found.append(zone.name)
        return found

    def survey(self) -> dict[str, Any]:
        """The zones to suggest, and the heat as [x, y, share of the hottest cell]."""
        rows = self._rows[: self._written].copy()
        rows = rows[np.argsort(rows["time"])]
        offsets, keypoints = np.arange(len(rows) + 1), np.ascontiguousarray(rows["keypoints"])
        people = Sightings(offsets, rows["id"].tolist(), keypoints)
        nothing = Sightings(np.zeros_like(offsets), [], np.zeros((0, 4), np.float32))
        chunk = Chunk(rows["time"], people, nothing)
        mining = mine_zones(Tracks(*self.view, lambda: [chunk], "this camera"))
        heat, _ = np.histogramdd(mining.places, _GRID, [(0, 1)] * 2, weights=mining.weights)
        cells = np.column_stack([(np.argwhere(heat) + 0.5) / _GRID, heat[heat > 0] / heat.max()])
        return {"suggested": mining.zones, "heat": cells.round(4).tolist()}
