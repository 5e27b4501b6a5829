"""When the detector must run."""

import numpy as np

from geovis_edge.tracking.boxes import Boxes
from geovis_edge.video.motion import MOVING_CELLS, Cells, Thumbnail

MAX_WAIT_SECONDS = 2.0


class Schedule:
    """Never while nothing moves; soon after motion that no followed person explains."""

    def __init__(self, soon: float, refresh: float) -> None:
        """While only followed people move, detect every `refresh` seconds."""
        self._soon, self._refresh = soon, refresh
        self._time = float("-inf")
        self._wait = soon
        self._reference: Thumbnail | None = None
        self._explained: Boxes = np.empty((0, 4))
        self.unexplained: Cells | None = None
        """What `due` last found."""

    def due(self, time: float, now: Thumbnail, people: Boxes, unsettled: bool) -> bool:
        """`unsettled` says that someone or something is in doubt."""
        elapsed = time - self._time + 1e-3
        if self._reference is None:
            return True
        if elapsed < self._soon:
            return False
        changes = now.changes(self._reference.planes)
        self.unexplained = now.outside(changes, (*self._explained, *people))
        if np.count_nonzero(self.unexplained) >= MOVING_CELLS:
            return unsettled or elapsed >= self._wait
        self._wait = self._soon
        moving = np.count_nonzero(changes) >= MOVING_CELLS
        return bool(moving) and (unsettled or elapsed >= self._refresh)

    def detected(self, time: float, now: Thumbnail, people: Boxes, news: bool) -> None:
        self._time, self._reference, self._explained = time, now, people
        # Shadows, screens and leaves keep moving, and must not keep the detector busy.
        self._wait = self._soon if news else min(1.5 * self._wait, MAX_WAIT_SECONDS)
