"""A decoded picture, from whose planes each network's input is cut directly."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from geovis_edge._engine import sample_picture
from geovis_edge.tracking.boxes import Boxes, centers, extents

Pixels = NDArray[np.uint8]
Planes = NDArray[np.float32]
Size = tuple[int, int]
Affine = NDArray[np.float64]
"""(2, 3): takes a crop's x, y, 1 to the picture's x, y."""
Levels = tuple[Sequence[float], Sequence[float]]
"""What is taken from each channel's 0..255, and what the rest is divided by."""

IMAGENET: Levels = ((123.675, 116.28, 103.53), (58.395, 57.12, 57.375))
UNIT: Levels = ((0, 0, 0), (255, 255, 255))
RAW: Levels = ((0, 0, 0), (1, 1, 1))
CORNERS = np.array([[0, 1], [2, 1], [0, 3], [2, 3]])
RGB: list[list[float]] = np.eye(3, 4).tolist()


@dataclass(frozen=True, eq=False)
class Picture:
    """Upright, with square pixels, however its planes are stored."""

    planes: Sequence[Pixels]
    colours: list[list[float]]
    """Takes the planes' three values and 1 to red, green and blue."""
    size: Size
    placement: Affine
    """Of the picture in the first plane."""

    @classmethod
    def of(cls, rgb: Image.Image | Pixels) -> "Picture":
        pixels = np.asarray(rgb)
        height, width, _ = pixels.shape
        return cls(list(pixels.transpose(2, 0, 1)), RGB, (width, height), np.eye(2, 3))

    def part(self, affine: Affine, size: Size) -> "Picture":
        """A crop as a picture of its own. No pixel is read."""
        return replace(self, size=size, placement=self._placed(affine))

    def cut(self, affine: Affine, size: Size, fill: int = 0, planar: bool = False) -> Pixels:
        """RGB of (height, width, 3), or with `planar` (3, height, width). Outside is `fill`."""
        width, height = size
        pixels = np.empty((3, height, width) if planar else (height, width, 3), np.uint8)
        out = pixels.transpose(1, 2, 0) if planar else pixels
        sample_picture(self.planes, self._placed(affine).tolist(), self.colours, fill, out)
        return pixels

    def scaled(self, size: Size, planar: bool = False) -> Pixels:
        return self.cut(stretch(np.array([0.0, 0, *self.size]), size), size, planar=planar)

    def image(self, size: Size | None = None) -> Image.Image:
        return Image.fromarray(self.scaled(size or self.size))

    def _placed(self, affine: Affine) -> Affine:
        placed: Affine = self.placement[:, :2] @ affine
        placed[:, 2] += self.placement[:, 2]
        return placed


def normalised(pixels: Pixels, levels: Levels) -> Planes:
    """Of (..., 3, height, width)."""
    planes: Planes = pixels.astype(np.float32)
    if levels is not RAW:
        mean, spread = np.array(levels, np.float32)[..., None, None]
        planes -= mean
        planes /= spread
    return planes


def window(center: NDArray[np.float64], height: float, size: Size, angle: float = 0.0) -> Affine:
    """The crop of `size` pixels that shows `height` pixels of the picture around `center`."""
    cos, sin = np.cos(angle) * height / size[1], np.sin(angle) * height / size[1]
    x, y = size[0] / 2, size[1] / 2
    left, top = center[0] - cos * x + sin * y, center[1] - sin * x - cos * y
    return np.array([[cos, -sin, left], [sin, cos, top]])


def stretch(box: Boxes, size: Size) -> Affine:
    """The crop of `size` pixels that shows just `box`."""
    left, top, right, bottom = box.tolist()
    return np.array([[(right - left) / size[0], 0, left], [0, (bottom - top) / size[1], top]])


def covering(box: Boxes, size: Size, margin: float = 1.0) -> Affine:
    """The crop of `size` pixels that shows `box` undistorted, in its middle."""
    width, height = extents(box)
    return window(centers(box), margin * max(height, width * size[1] / size[0]), size)


def inverse(affine: Affine) -> Affine:
    (a, b, x), (c, d, y) = affine.tolist()
    return np.asarray(np.divide([[d, -b, b * y - d * x], [-c, a, c * x - a * y]], a * d - b * c))


def in_picture(points: NDArray[np.floating], affine: Affine) -> NDArray[np.float64]:
    """Take (..., 2) from a crop back to its picture."""
    return np.asarray(points @ affine[:, :2].T + affine[:, 2])


def boxes_in_picture(boxes: Boxes, affine: Affine) -> Boxes:
    """The same for boxes. Those of a slanted crop grow, to hold their corners."""
    corners = in_picture(boxes[:, CORNERS], affine)
    return np.hstack([corners.min(1), corners.max(1)])
