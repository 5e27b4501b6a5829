"""Follows objects by their looks from one detection to the next."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from geovis_edge.tracking.boxes import Boxes, extents, overlaps
from geovis_edge.tracking.tracker import Tracker
from geovis_edge.video import coco
from geovis_edge.video.detectors import SURE_SCORE, Detections
from geovis_edge.video.motion import Thumbnail
from geovis_edge.video.pictures import Picture, stretch

KEEP_SECONDS = 30.0  # as long as a stream keeps a hidden object
PATCH_SIDE = 12  # cells
SEARCH_CELLS = 8
MAX_MISMATCH = 0.6  # as a share of the patch's own variance
STILL_SHARE = 0.05
MAX_MISSES = 3
SAME_PLACE = 0.4


@dataclass(eq=False)
class Thing:
    id: str
    name: str | None
    box: Boxes
    patch: NDArray[np.float32]
    """How it looked when it was last detected."""
    thumbnail: Thumbnail
    """Of the picture in which it was last placed."""
    proven: bool
    """The detector was sure of it twice. Until then, one miss hides it."""
    visible: bool = True
    misses: int = 0
    """Detections in a row that missed it while it seemed to be there."""


class Objects:
    """One camera's objects."""

    def __init__(self, wanted: bool | Collection[str]) -> None:
        self._wanted = wanted
        self.tracker = Tracker(keep=KEEP_SECONDS)
        self.unsettled = False
        self._things: dict[int, Thing] = {}

    def follow(self, time: float, picture: Picture, thumbnail: Thumbnail) -> None:
        for number, thing in self._things.items():
            if thing.misses >= MAX_MISSES:
                continue
            box: Boxes | None = thing.box
            if thumbnail.changed_share(thing.thumbnail, thing.box) > STILL_SHARE:
                box = _search(thing, picture, thumbnail)
                if box is not None:
                    thing.box, thing.thumbnail = box, thumbnail
            self.unsettled |= thing.proven and thing.visible and box is None
            thing.visible = box is not None
            if thing.visible:
                self.tracker.move(number, time, thing.box)

    def correct(
        self, time: float, picture: Picture, thumbnail: Thumbnail, found: Detections
    ) -> None:
        # A held object is often misnamed, so a box of any name may continue a track.
        names = found.names.tolist()
        wanted = [self._wants(name) for name in names]
        numbers = self.tracker.update(time, found.boxes, found.scores, names, may_start=wanted)
        self._things = {n: thing for n, thing in self._things.items() if n in self.tracker}
        placed = {}
        for number, box, score in zip(numbers, found.boxes, found.scores, strict=True):
            if number is None:
                continue
            name, known = self.tracker.name_of(number), self._things.get(number)
            proven = known is not None and (known.proven or score >= SURE_SCORE)
            if proven or known is None:
                label = known.id if known else f"{name}{number}".replace(" ", "_")
                placed[number] = Thing(label, name, box, _cells(picture, box), thumbnail, proven)
        taken = np.reshape([thing.box for thing in placed.values()], (-1, 4))
        for number, thing in self._things.items():
            replaced = (overlaps(thing.box[None], taken) > SAME_PLACE).any()
            denied = not thing.proven and number not in numbers
            thing.misses += MAX_MISSES if replaced or denied else thing.visible
            thing.visible &= thing.misses < MAX_MISSES
        self._things |= placed
        self.unsettled = False

    def visible(self) -> list[Thing]:
        return [thing for thing in self._things.values() if thing.visible]

    def _wants(self, name: str) -> bool:
        return name not in coco.SCENERY if self._wanted is True else name in (self._wanted or ())


def _search(thing: Thing, picture: Picture, thumbnail: Thumbnail) -> Boxes | None:
    """The nearby place that looks most like the thing; None if it is hidden or gone."""
    places = sliding_window_view(_cells(picture, thing.box, SEARCH_CELLS), thing.patch.shape)
    mismatch = np.square(places[:, :, 0] - thing.patch).mean((2, 3, 4))
    row, column = np.unravel_index(mismatch.argmin(), mismatch.shape)
    if mismatch[row, column] > MAX_MISMATCH * thing.patch.var((0, 1)).mean():
        return None
    step = np.array([column, row]) - SEARCH_CELLS
    box: Boxes = thing.box + np.tile(step * extents(thing.box) / PATCH_SIDE, 2)
    # A place that has not changed holds a twin on the same shelf, not this thing.
    return box if thumbnail.changed_share(thing.thumbnail, box) > STILL_SHARE else None


def _cells(picture: Picture, box: Boxes, margin: int = 0) -> NDArray[np.float32]:
    """The box as PATCH_SIDE cells a side, with `margin` more all round."""
    side = PATCH_SIDE + 2 * margin
    grown = box + np.tile(extents(box), 2) * margin / PATCH_SIDE * [-1, -1, 1, 1]
    return picture.cut(stretch(grown, (side, side)), (side, side)).astype(np.float32)
