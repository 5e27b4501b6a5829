"""Cuts and scales pictures into the arrays that networks read."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from geovis_edge.tracking.boxes import Boxes, grown, intersections

Planes = NDArray[np.float32]
Affine = NDArray[np.float64]
"""(2, 3): takes a crop's x, y, 1 to the picture's x, y."""
Levels = tuple[Sequence[float], Sequence[float]]
"""What is taken from each channel's 0..255, and what the rest is divided by."""

IMAGENET: Levels = ((123.675, 116.28, 103.53), (58.395, 57.12, 57.375))
UNIT: Levels = ((0, 0, 0), (255, 255, 255))
RAW: Levels = ((0, 0, 0), (1, 1, 1))


def as_planes(pictures: Sequence[Image.Image], levels: Levels) -> Planes:
    """(pictures, 3, height, width)."""
    pixels = np.array([[np.asarray(band) for band in picture.split()] for picture in pictures])
    mean, spread = np.array(levels, np.float32)[..., None, None]
    planes: Planes = pixels.astype(np.float32)
    planes -= mean
    planes /= spread
    return planes


def window(
    center: NDArray[np.float64], height: float, size: tuple[int, int], angle: float = 0.0
) -> Affine:
    """The crop of `size` pixels that shows `height` pixels of the picture around `center`."""
    cos, sin = np.cos(angle), np.sin(angle)
    turn = np.array([[cos, -sin], [sin, cos]]) * height / size[1]
    return np.column_stack([turn, center - turn @ size / 2])


def cut(picture: Image.Image, affine: Affine, size: tuple[int, int]) -> Image.Image:
    """What lies outside the picture is black."""
    coefficients = affine.ravel().tolist()
    return picture.transform(size, Image.Transform.AFFINE, coefficients, Image.Resampling.BILINEAR)


def in_picture(points: NDArray[np.floating], affine: Affine) -> NDArray[np.float64]:
    """Take (points, 2) from a crop back to its picture."""
    return np.asarray(points @ affine[:, :2].T + affine[:, 2])


def without_neighbours(picture: Image.Image, box: Boxes, everyone: Boxes) -> Image.Image:
    """Grey out the other boxes near `box`, since a pose network mixes up the bodies in its crop."""
    near = intersections(grown(box, 0.25)[None], everyone)[0] > 0
    neighbours = everyone[near & (everyone != box).any(1)]
    if not len(neighbours):
        return picture
    view = picture.copy()
    for neighbour in grown(neighbours, 0.05):
        view.paste((128, 128, 128), tuple(neighbour.astype(int)))
    left, top, right, bottom = grown(box, 0.05).astype(int).tolist()
    view.paste(picture.crop((left, top, right, bottom)), (left, top))
    return view
