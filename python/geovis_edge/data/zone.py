"""A fixed surface that hands touch."""

from dataclasses import dataclass

from geovis_edge.errors import InputError


@dataclass(frozen=True)
class Zone:
    """A named box, x1 y1 x2 y2 in fractions of the frame."""

    name: str
    box: tuple[float, float, float, float]

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name:
            raise InputError(f"a zone's name must be text, but got {self.name!r}.")
        box = self.box
        # A zone may overhang the picture, but values far past 1 are pixels.
        if len(box) != 4 or not (-0.5 <= box[0] < box[2] <= 1.5 and -0.5 <= box[1] < box[3] <= 1.5):
            raise InputError(
                f'zone "{self.name}" needs a box x1, y1, x2, y2 in fractions of the frame,'
                f" with x1 < x2 and y1 < y2, but got {list(box)}."
            )
