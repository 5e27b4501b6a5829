"""Fixed places in the picture: zones that hands touch, and areas that feet stand in."""

from dataclasses import dataclass

from geovis_edge.errors import InputError

MOST_CORNERS = 256
# A place may overhang the picture, but values far past 1 are pixels.
_LEAST, _MOST = -0.5, 1.5


@dataclass(frozen=True)
class Zone:
    """A named box, x1 y1 x2 y2 in fractions of the frame."""

    name: str
    box: tuple[float, float, float, float]

    def __post_init__(self) -> None:
        _check_name("a zone", self.name)
        box = self.box
        if len(box) != 4 or not all(_LEAST <= box[n] < box[n + 2] <= _MOST for n in (0, 1)):
            raise InputError(
                f'zone "{self.name}" needs a box x1, y1, x2, y2 in fractions of the frame,'
                f" with x1 < x2 and y1 < y2, but got {list(box)}."
            )


@dataclass(frozen=True)
class Area:
    """A named patch of floor: a polygon of x, y in fractions of the frame."""

    name: str
    polygon: tuple[tuple[float, float], ...]

    def __post_init__(self) -> None:
        _check_name("an area", self.name)
        corners = self.polygon
        if not 3 <= len(corners) <= MOST_CORNERS:
            raise InputError(
                f'area "{self.name}" needs 3 to {MOST_CORNERS} corners, but has {len(corners)}.'
            )
        for corner in corners:
            if len(corner) != 2 or not all(_LEAST <= value <= _MOST for value in corner):
                raise InputError(
                    f'area "{self.name}" needs corners x, y in fractions of the frame,'
                    f" but got {list(corner)}."
                )


def _check_name(kind: str, name: str) -> None:
    if not isinstance(name, str) or not name:
        raise InputError(f"{kind}'s name must be text, but got {name!r}.")
