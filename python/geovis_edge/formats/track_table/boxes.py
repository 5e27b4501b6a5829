"""The box in each row of a table."""

from collections.abc import Collection, Sequence

import msgspec
import numpy as np

from geovis_edge.data.chunk import Floats
from geovis_edge.formats.columns import Columns

_CORNERS = ("xmin ymin xmax ymax", "x1 y1 x2 y2", "left top right bottom", "xtl ytl xbr ybr")
_CENTRES = ("cx cy", "xc yc", "xcenter ycenter", "centerx centery")
_TOP_LEFTS = ("left top", "xmin ymin", "x1 y1", "x y")
_SIZED = [f"{at} {size}" for at in (*_CENTRES, *_TOP_LEFTS) for size in ("w h", "width height")]
_BOXES = [
    [prefix + key for key in keys.split()]
    for keys in (*_CORNERS, *_SIZED)
    for prefix in ("", "bb", "bbox", "box")
]


class _Cell(msgspec.Struct, forbid_unknown_fields=True):
    """A box in one cell, as in Ultralytics' `to_csv`."""

    x1: float
    y1: float
    x2: float
    y2: float


def box_columns(keys: Collection[str]) -> list[str]:
    """The four columns of a box, or none. With an `x3`, `x1` is a joint's."""
    return next((box for box in _BOXES if all(key in keys for key in box) and "x3" not in keys), [])


def read_boxes(columns: Columns, keys: Sequence[str]) -> Floats:
    """(rows, 4) corners, from the first numeric columns if `keys` name them. NaN for no box."""
    if not keys:
        boxes = np.full((len(columns), 4), np.nan, np.float32)
        for row, cell in columns.dictionaries("box", _Cell).items():
            boxes[row] = msgspec.structs.astuple(cell)
        return boxes
    start, rest = columns.numbers[:, :2], columns.numbers[:, 2:4]
    if not keys[2].endswith(("w", "width")):
        return np.hstack([start, rest])
    if keys[0].endswith(tuple(centre.split()[0] for centre in _CENTRES)):
        start = start - rest / 2
    return np.hstack([start, start + rest])
