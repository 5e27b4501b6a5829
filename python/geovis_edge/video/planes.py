"""Takes a decoder's frame as a picture, without reading a pixel."""

from functools import cache
from typing import cast

import numpy as np
from av.video.frame import VideoFrame
from av.video.plane import VideoPlane

from geovis_edge.video.pictures import RGB, Picture, Pixels, Size

PLANAR = {f"yuv{full}{chroma}p" for full in ("", "j") for chroma in (420, 422, 444)}
BT709, BT2020, FULL_RANGE = 1, 9, 2  # as FFmpeg numbers them
# Each takes the upright picture's x, y, 1 to the stored one's, all in shares of the sides.
TURNS = np.array(
    [
        [[1, 0, 0], [0, 1, 0]],
        [[0, -1, 1], [1, 0, 0]],
        [[-1, 0, 1], [0, -1, 1]],
        [[0, 1, 0], [-1, 0, 1]],
    ]
)


def quarter_turns(frame: VideoFrame, rotate: int) -> int:
    """Anticlockwise, to upright: the file's own, and `rotate` degrees clockwise."""
    return round((frame.rotation - rotate) / 90) % 4


def as_picture(frame: VideoFrame, size: Size, rotate: int = 0) -> Picture:
    """Upright and of `size`, even if the source has changed its own."""
    placement = TURNS[quarter_turns(frame, rotate)] * [[frame.width], [frame.height]] / [*size, 1]
    layout = frame.format.name
    if layout in PLANAR:
        planes = [_pixels(plane) for plane in frame.planes]
    elif layout == "nv12":  # from hardware
        chroma = _pixels(frame.planes[1], 2)
        planes = [_pixels(frame.planes[0]), chroma[:, ::2], chroma[:, 1::2]]
    else:
        rgb = frame.to_ndarray(format="rgb24").astype(np.uint8, copy=False)
        return Picture(list(rgb.transpose(2, 0, 1)), RGB, size, placement)
    full = frame.color_range == FULL_RANGE or layout.startswith("yuvj")
    return Picture(planes, _to_rgb(frame.colorspace, full), size, placement)


def _pixels(plane: VideoPlane, channels: int = 1) -> Pixels:
    rows = np.frombuffer(cast(bytes, plane), np.uint8).reshape(plane.height, -1)
    return rows[:, : channels * plane.width]


@cache
def _to_rgb(colorspace: int, full_range: bool) -> list[list[float]]:
    red, blue = {BT709: (0.2126, 0.0722), BT2020: (0.2627, 0.0593)}.get(colorspace, (0.299, 0.114))
    luma = np.array([red, 1 - red - blue, blue])
    chroma = (np.eye(3)[[2, 0]] - luma) / [[2 - 2 * blue], [2 - 2 * red]]
    spans = np.array([[1], [1], [1]] if full_range else [[219 / 255], [224 / 255], [224 / 255]])
    matrix = np.linalg.inv(spans * np.vstack([luma, chroma]))
    offset = -matrix @ [0 if full_range else 16, 128, 128]
    rows: list[list[float]] = np.column_stack([matrix, offset]).tolist()
    return rows
