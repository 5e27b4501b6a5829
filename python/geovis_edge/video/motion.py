"""What has changed in the picture, and so when the detector must run."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from geovis_edge.tracking.boxes import Boxes

THUMBNAIL_SIDE = 192
CHANGED_LEVEL = 24  # of 255, above the noise of a sensor and of compression
MOVING_SHARE = 0.001
SOON_SECONDS = 0.5
MAX_WAIT_SECONDS = 2.0


class Thumbnail:
    """A small copy of a picture, in which noise has averaged out."""

    def __init__(self, picture: Image.Image) -> None:
        self._cell = max(1, round(max(picture.size) / THUMBNAIL_SIDE))
        bands = picture.reduce(self._cell).split()
        self._planes = np.array([np.asarray(band) for band in bands], np.int16)

    def changes(self, earlier: "Thumbnail", box: Boxes | None = None) -> NDArray[np.bool_]:
        """Which cells differ, in the whole picture or in a box."""
        cells = (slice(None), *(() if box is None else self.cells(box)))
        return np.asarray(abs(self._planes[cells] - earlier._planes[cells]).max(0) > CHANGED_LEVEL)

    def changed_share(self, earlier: "Thumbnail", box: Boxes) -> float:
        changes = self.changes(earlier, box)
        return float(changes.mean()) if changes.size else 1.0

    def cells(self, box: Boxes) -> tuple[slice, slice]:
        left, top, right, bottom = (box / self._cell).clip(0).astype(int)
        return slice(top, bottom + 1), slice(left, right + 1)


class Schedule:
    """Never while nothing moves; soon after motion that no followed person explains."""

    def __init__(self, refresh: float) -> None:
        """While only followed people move, detect every `refresh` seconds."""
        self._refresh = refresh
        self._time = float("-inf")
        self._wait = SOON_SECONDS
        self._reference: Thumbnail | None = None
        self._explained: list[Boxes] = []

    def due(self, time: float, now: Thumbnail, people: Iterable[Boxes], unsettled: bool) -> bool:
        """`unsettled` says that someone or something is in doubt."""
        elapsed = time - self._time + 1e-3
        if self._reference is None:
            return True
        if elapsed < SOON_SECONDS:
            return False
        changes = now.changes(self._reference)
        moving = changes.mean() > MOVING_SHARE
        for box in (*self._explained, *people):
            changes[now.cells(box)] = False
        if changes.mean() > MOVING_SHARE:
            return unsettled or elapsed >= self._wait
        self._wait = SOON_SECONDS
        return bool(moving and (unsettled or elapsed >= self._refresh))

    def restart(self) -> None:
        self._reference = None

    def detected(self, time: float, now: Thumbnail, people: Iterable[Boxes]) -> None:
        self._time, self._reference, self._explained = time, now, list(people)
        # Shadows, screens and leaves keep moving, and must not keep the detector busy.
        self._wait = min(1.5 * self._wait, MAX_WAIT_SECONDS)
