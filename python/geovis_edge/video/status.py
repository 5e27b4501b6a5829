"""How a pass over a video is going."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from geovis_edge.errors import InputError

if TYPE_CHECKING:
    from PIL import Image


@dataclass
class Status:
    """Any thread may read it."""

    time: float = 0.0
    """Of the newest frame."""
    frames: int = 0
    """Analysed."""
    dropped: int = 0
    """Live frames that were due, but came while the consumer was busy."""
    detector_runs: int = 0
    people: int = 0
    objects: int | None = None
    """None when objects are not looked for."""
    online: bool = True
    reconnects: int = 0
    """Attempts, whether or not they succeeded."""
    error: InputError | None = None
    """Why a recording ended early."""
    picture: "Image.Image | None" = field(default=None, repr=False)
    """The newest one analysed."""

    def summary(self) -> str:
        """One line on what was found."""
        found = f"{self.people} {'person' if self.people == 1 else 'people'}"
        if self.objects is not None:
            found += f" and {self.objects} object{'s' * (self.objects != 1)}"
        line = f"Found {found} in {self.frames} frames."
        if self.dropped:
            line += f" Dropped {self.dropped} more to keep up."
        if not self.people:
            line += " A person is found only when head and shoulders are in the picture."
        return line
