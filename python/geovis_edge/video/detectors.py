"""Finds people and objects in a picture, with any of the known families of ONNX detectors."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from math import ceil
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.special import expit, softmax

from geovis_edge.errors import ModelError
from geovis_edge.tracking.boxes import Boxes, overlaps
from geovis_edge.video import coco
from geovis_edge.video.onnx_network import OnnxNetwork
from geovis_edge.video.pictures import (
    IMAGENET,
    RAW,
    UNIT,
    Affine,
    Levels,
    Picture,
    Size,
    boxes_in_picture,
    normalised,
)

MIN_SCORE = 0.2
SURE_SCORE = 0.5
DUPLICATE_OVERLAP = 0.6
DETR_PIXELS = 576 * 320
YOLOX_STRIDES = (8, 16, 32)
LETTERBOX_GREY = 114


@dataclass(frozen=True)
class Detections:
    """What is in one picture. People are named "person"."""

    boxes: Boxes
    scores: NDArray[np.float64]
    names: NDArray[np.str_]
    keypoints: NDArray[np.float64] | None = None
    """(boxes, joints, 3), from a one-stage pose network."""

    def __getitem__(self, rows: Any) -> "Detections":
        keypoints = None if self.keypoints is None else self.keypoints[rows]
        return Detections(self.boxes[rows], self.scores[rows], self.names[rows], keypoints)


class Detector(Protocol):
    """A user's own."""

    def __call__(self, picture: Image.Image) -> Detections: ...


class DetectorNetwork(NamedTuple):
    whole: Callable[[Picture], Detections]
    close: Callable[[Picture], Detections] | None = None
    """Reads a small picture at its own size, for a fraction of the cost. Few families can."""


def detector_for(network: OnnxNetwork) -> DetectorNetwork:
    """Tell the family by the file's inputs and outputs."""
    inputs, outputs = list(network.inputs), network.outputs
    if inputs[1:] == ["orig_target_sizes"] and {"labels", "boxes", "scores"} <= set(outputs):
        return DetectorNetwork(partial(_rt_detr, network))
    if len(inputs) == 1 and {"logits", "pred_boxes"} <= set(outputs):
        # Only its number of classes tells DETR from RT-DETR, and an export may leave that open.
        width, height = network.size((640, 640))
        if not isinstance(classes := outputs["logits"][-1], int):
            classes = network.run(np.zeros((1, 3, height, width), np.float32))["logits"].shape[-1]
        family = _detr if classes == len(coco.CATEGORIES) + 1 else _hub_rt_detr
        return DetectorNetwork(partial(family, network))
    if len(inputs) == 1 and [len(shape) for shape in outputs.values()] == [3]:
        return _yolox_detector(network)
    raise network.unfit("a D-FINE, RT-DETR, DETR or YOLOX detector")


def _detr(network: OnnxNetwork, picture: Picture) -> Detections:
    scale = (DETR_PIXELS / (picture.size[0] * picture.size[1])) ** 0.5
    width, height = (32 * max(1, round(side * scale / 32)) for side in picture.size)
    out = network.run(_stretched(picture, network.size((width, height)), IMAGENET))
    shares = softmax(out["logits"][0], -1)[:, :-1]
    # DETR is overconfident: its 0.8 is as good as another detector's 0.5.
    scores = np.interp(shares.max(1), [0, 0.8, 1], [0, 0.5, 1])
    boxes = corners(out["pred_boxes"][0]) * np.tile(picture.size, 2)
    return distinct(boxes, scores, shares.argmax(1), coco.CATEGORIES)


def _hub_rt_detr(network: OnnxNetwork, picture: Picture) -> Detections:
    out = network.run(_stretched(picture, network.size((640, 640)), UNIT))
    logits, boxes = out["logits"][0], corners(out["pred_boxes"][0]) * np.tile(picture.size, 2)
    return distinct(boxes, expit(logits.max(1)), logits.argmax(1))


def _rt_detr(network: OnnxNetwork, picture: Picture) -> Detections:
    planes = _stretched(picture, network.size((640, 640)), UNIT)
    out = network.run(planes, orig_target_sizes=np.array([picture.size], np.int64))
    return distinct(out["boxes"][0], out["scores"][0], out["labels"][0])


def _stretched(picture: Picture, size: Size, levels: Levels) -> NDArray[np.float32]:
    return normalised(picture.scaled(size, planar=True)[None], levels)


def _yolox_detector(network: OnnxNetwork) -> DetectorNetwork:
    """YOLOX is all convolutions, so it need not read the grey that makes a picture square."""
    size = network.size((640, 640))
    if not network.on_gpu:  # where each new size would be a new engine
        with suppress(ModelError):
            free = network.of_any_size()
            _yolox(free, (96, 64), Picture.of(np.zeros((64, 96, 3), np.uint8)))
            return DetectorNetwork(
                lambda picture: _yolox(free, _fitted(picture.size, max(size)), picture),
                lambda picture: _yolox(free, picture.size, picture),
            )
    return DetectorNetwork(partial(_yolox, network, size))


def _fitted(size: Size, side: int) -> Size:
    width, height = (32 * ceil(side * each / max(size) / 32) for each in size)
    return width, height


def _yolox(network: OnnxNetwork, size: Size, picture: Picture) -> Detections:
    pixels, affine = letterboxed(picture, size)
    [[rows]] = network.run(normalised(pixels[:, ::-1], RAW)).values()
    cells = _yolox_cells(size)
    if len(rows) != len(cells) or rows.shape[1] < 6:
        raise network.unfit(f"YOLOX's output of shape (1, {len(cells)}, 5 + classes)")
    likely = rows[:, 4] >= MIN_SCORE
    boxes, cells = rows[likely, :4], cells[likely]
    # An export that decodes gives pixels. Otherwise these are steps in cells, and logarithms.
    if rows[:, 2].max() < 12:
        boxes = np.hstack([boxes[:, :2] + cells[:, :2], np.exp(boxes[:, 2:])]) * cells[:, 2:]
    classes = rows[likely, 5:]
    found = distinct(corners(boxes), rows[likely, 4] * classes.max(1), classes.argmax(1))
    return replace(found, boxes=boxes_in_picture(found.boxes, affine))


@cache
def _yolox_cells(size: Size) -> NDArray[np.int64]:
    """Each output row's column, row and stride."""
    width, height = size
    grids = [np.mgrid[: height // s, : width // s, s : s + 1].reshape(3, -1) for s in YOLOX_STRIDES]
    return np.hstack(grids)[[1, 0, 2]].T


def letterboxed(
    picture: Picture, size: Size, centered: bool = False
) -> tuple[NDArray[np.uint8], Affine]:
    """(1, 3, height, width): the undistorted picture on grey, and the way back to it."""
    scale = max(picture.size[0] / size[0], picture.size[1] / size[1])
    margins = (np.multiply(size, scale) - picture.size) / 2 * centered
    affine = np.column_stack([scale * np.eye(2), -margins])
    return picture.cut(affine, size, LETTERBOX_GREY, planar=True)[None], affine


def corners(centered: NDArray[Any]) -> Boxes:
    middle, half = centered[:, :2], centered[:, 2:] / 2
    return np.hstack([middle - half, middle + half], dtype=np.float64)


def distinct(
    boxes: NDArray[Any],
    scores: NDArray[Any],
    classes: NDArray[Any],
    known: tuple[str, ...] = coco.CLASSES,
    keypoints: NDArray[Any] | None = None,
) -> Detections:
    """Suppress duplicates across classes, since one thing is often found under two names."""
    usable = np.flatnonzero((scores >= MIN_SCORE) & (boxes[:, 2:] > boxes[:, :2]).all(1))
    rows = usable[np.argsort(-scores[usable])][:1000]
    names = [known[c] if c < len(known) else f"class {c}" for c in classes[rows].astype(int)]
    found = Detections(
        boxes[rows].astype(float),
        scores[rows].astype(float),
        np.array(names, str),
        None if keypoints is None else keypoints[rows].astype(float),
    )
    person = found.names == "person"
    same = (overlaps(found.boxes, found.boxes) > DUPLICATE_OVERLAP) & (person[:, None] == person)
    kept = found.names != "-"
    for row in range(len(rows)):
        if kept[row]:
            kept[row + 1 :] &= ~same[row, row + 1 :]
    return found[kept]
