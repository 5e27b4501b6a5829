"""How a pass over a video is going."""

import time as clock
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from geovis_edge.errors import InputError

if TYPE_CHECKING:
    from PIL import Image

    from geovis_edge.video.pictures import Picture


@dataclass
class Status:
    """Any thread may read it."""

    time: float = 0.0
    """Of the newest frame."""
    frames: int = 0
    """Analysed."""
    dropped: int = 0
    """Live frames that were due, but came while the consumer was busy."""
    slowdown: float = 1.0
    """Live frames that were due for each one that was analysed, of late."""
    detector_runs: int = 0
    people: int = 0
    figures: int = 0
    """Those in view who look like people, but have never moved."""
    objects: int | None = None
    """None when objects are not looked for."""
    online: bool = True
    reason: str | None = None
    """Why the source is offline."""
    since: float = field(default_factory=clock.time)
    """The Unix time at which `reason` last changed."""
    reconnects: int = 0
    """Attempts, whether or not they succeeded."""
    error: InputError | None = None
    """Why a recording ended early."""
    view: "Picture | None" = field(default=None, repr=False)
    """The newest picture analysed, as it was decoded."""

    @property
    def picture(self) -> "Image.Image | None":
        return view.image() if (view := self.view) else None

    def report(self, reason: str | None) -> None:
        if reason != self.reason:
            self.reason, self.online, self.since = reason, reason is None, clock.time()

    def summary(self) -> str:
        """One line on what was found."""
        found = f"{self.people} {'person' if self.people == 1 else 'people'}"
        if self.objects is not None:
            found += f" and {self.objects} object{'s' * (self.objects != 1)}"
        line = f"Found {found} in {self.frames} frames."
        if self.dropped:
            line += f" Dropped {self.dropped} more to keep up."
        if self.figures:
            line += f" Left out {self.figures} that never moved, like a figure on a poster."
        elif not self.people:
            line += " A person is found only when head and shoulders are in the picture."
        return line
