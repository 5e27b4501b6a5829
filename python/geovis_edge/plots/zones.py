"""Numbered zones over a heat map of hands, and over the camera's picture if there is one."""

import os
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from geovis_edge.data.zone import Zone
from geovis_edge.errors import InputError, needs_extra
from geovis_edge.plots.figure import literal, new_figure

with needs_extra("plot"):
    from matplotlib.figure import Figure
    from matplotlib.patches import Rectangle
    from PIL import Image, ImageOps

_HEAT_CELLS = 160
_BOX_COLOUR = "#00e5ff"


def read_still(path: str | os.PathLike[str], size: tuple[int, int]) -> NDArray[np.uint8]:
    """A picture from the camera, at any resolution but in the shape of its tracks."""
    with Image.open(path) as image:
        still = np.asarray((ImageOps.exif_transpose(image) or image).convert("RGB"))
    height, width = still.shape[:2]
    if abs(width * size[1] / (height * size[0]) - 1) > 0.02:
        raise InputError(
            f"{path}: expected a picture in the shape of the tracks' {size[0]}x{size[1]},"
            f" but it is {width}x{height}."
        )
    return still


def plot_zones(
    zones: Sequence[Zone],
    size: tuple[int, int],
    places: NDArray[np.float64] | None = None,
    weights: NDArray[np.float64] | None = None,
    still: NDArray[np.uint8] | None = None,
) -> Figure:
    """Draw zones in pixels. `places` (n, 2), in fractions of the frame, make the heat map."""
    width, height = size
    inches = 11 / max(size)
    figure = new_figure(width * inches + 0.6, height * inches + 0.8)
    axes = figure.add_subplot(facecolor="#14141c")
    extent = (0, width, height, 0)
    if still is not None:
        axes.imshow(still, extent=extent)
    if places is not None and len(places):
        bins = [max(1, round(_HEAT_CELLS * side / max(size))) for side in size]
        x, y = places.T
        heat = np.histogram2d(x, y, bins, [(0, 1), (0, 1)], weights=weights)[0].T
        # The root keeps a seldom used machine visible beside a busy one.
        heat = np.sqrt(heat / (heat.max() or 1))
        opacity = np.minimum(2 * heat, 0.85)
        axes.imshow(heat, "plasma", extent=extent, alpha=opacity, interpolation="bilinear")
    for number, zone in enumerate(zones, 1):
        x1, y1, x2, y2 = np.multiply(zone.box, (*size, *size))
        axes.add_patch(Rectangle((x1, y1), x2 - x1, y2 - y1, fill=False, color=_BOX_COLOUR, lw=1.5))
        name = str(number) if zone.name == f"zone{number}" else f"{number} {literal(zone.name)}"
        tag = {"facecolor": _BOX_COLOUR, "edgecolor": "none", "pad": 1.5}
        axes.text(x1, y1, name, va="bottom", weight="bold", bbox=tag)
    axes.set(xlim=(0, width), ylim=(height, 0), aspect="equal", xlabel="pixels")
    return figure
