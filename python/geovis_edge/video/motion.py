"""What has changed in the picture."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from geovis_edge.tracking.boxes import Boxes
from geovis_edge.video.pictures import Picture

THUMBNAIL_SIDE = 192
CHANGED_LEVEL = 24  # of 255, above the noise of a sensor and of compression
MIN_CHANGED_LEVEL = 10
MOVING_CELLS = 6

Cells = NDArray[np.bool_]


class Thumbnail:
    """A small copy of a picture, in which noise has averaged out."""

    def __init__(self, picture: Picture) -> None:
        self._cell = max(1.0, max(picture.size) / THUMBNAIL_SIDE)
        width, height = (max(1, round(side / self._cell)) for side in picture.size)
        self.planes = picture.scaled((width, height), planar=True)
        # In the dark, a person differs little from what is behind them.
        brightest = int(self.planes[1, ::8, ::8].max())
        self.level = max(MIN_CHANGED_LEVEL, min(CHANGED_LEVEL, brightest // 5))

    def changes(self, earlier: NDArray[np.uint8], box: Boxes | None = None) -> Cells:
        """Which cells differ from earlier planes, in the whole picture or in a box."""
        cells = (slice(None), *(() if box is None else self.cells(box)))
        now, then = self.planes[cells], earlier[cells]
        changed: Cells = (np.maximum(now, then) - np.minimum(now, then)).max(0) > self.level
        changed[1:] &= changed[:-1]  # noise strikes single cells
        changed[:1] = False
        return changed

    def changed_share(self, earlier: "Thumbnail", box: Boxes) -> float:
        changes = self.changes(earlier.planes, box)
        return np.count_nonzero(changes) / changes.size if changes.size else 1.0

    def cells(self, box: Boxes) -> tuple[slice, slice]:
        left, top, right, bottom = (max(0, int(side / self._cell)) for side in box.tolist())
        return slice(top, bottom + 1), slice(left, right + 1)

    def outside(self, cells: Cells, boxes: Iterable[Boxes]) -> Cells:
        rest = cells.copy()
        for box in boxes:
            rest[self.cells(box)] = False
        return rest

    def patches(self, cells: Cells) -> Boxes:
        """A box for each patch of these cells that is large enough to be someone."""
        wide = cells.copy()  # the parts of one body need not touch
        wide[1:] |= cells[:-1]
        wide[:-1] |= cells[1:]
        labels, _ = ndimage.label(wide, np.ones((3, 3)))
        counts = np.bincount(labels[cells])
        boxes = [
            [x.start, y.start, x.stop, y.stop]
            for (y, x), count in zip(ndimage.find_objects(labels), counts[1:], strict=True)
            if count >= MOVING_CELLS
        ]
        return np.reshape(boxes, (-1, 4)) * self._cell
