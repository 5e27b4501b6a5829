"""Finds people and objects in a picture, with any of the known families of ONNX detectors."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
from scipy.special import expit, softmax

from geovis_edge.tracking.boxes import Boxes, overlaps
from geovis_edge.video import coco
from geovis_edge.video.network import Network
from geovis_edge.video.pictures import IMAGENET, RAW, UNIT, as_planes

MIN_SCORE = 0.2
SURE_SCORE = 0.5  # enough to start a track
DUPLICATE_OVERLAP = 0.6
DETR_PIXELS = 576 * 320
YOLOX_STRIDES = (8, 16, 32)
BILINEAR = Image.Resampling.BILINEAR


@dataclass(frozen=True)
class Detections:
    """What is in one picture. People are named "person"."""

    boxes: Boxes
    scores: NDArray[np.float64]
    names: NDArray[np.str_]

    def __getitem__(self, rows: Any) -> "Detections":
        return Detections(self.boxes[rows], self.scores[rows], self.names[rows])


class Detector(Protocol):
    def __call__(self, picture: Image.Image) -> Detections: ...


def detector_for(network: Network) -> Detector:
    """Tell the family by the file's inputs and outputs."""
    inputs, outputs = list(network.inputs), network.outputs
    if inputs[1:] == ["orig_target_sizes"] and {"labels", "boxes", "scores"} <= set(outputs):
        return lambda picture: _rt_detr(network, picture)
    if len(inputs) == 1 and {"logits", "pred_boxes"} <= set(outputs):
        family = _detr if outputs["logits"][-1] == len(coco.CATEGORIES) + 1 else _hub_rt_detr
        return lambda picture: family(network, picture)
    if len(inputs) == 1 and [len(shape) for shape in outputs.values()] == [3]:
        return lambda picture: _yolox(network, picture)
    raise network.unfit("a D-FINE, RT-DETR, DETR or YOLOX detector")


def _detr(network: Network, picture: Image.Image) -> Detections:
    scale = (DETR_PIXELS / (picture.width * picture.height)) ** 0.5
    width, height = (32 * max(1, round(side * scale / 32)) for side in picture.size)
    out = network.run(
        as_planes([picture.resize(network.size((width, height)), BILINEAR)], IMAGENET)
    )
    shares = softmax(out["logits"][0], -1)[:, :-1]
    # DETR is overconfident: its 0.8 is as good as another detector's 0.5.
    scores = np.interp(shares.max(1), [0, 0.8, 1], [0, 0.5, 1])
    boxes = _corners(out["pred_boxes"][0]) * np.tile(picture.size, 2)
    return _distinct(boxes, scores, shares.argmax(1), coco.CATEGORIES)


def _hub_rt_detr(network: Network, picture: Image.Image) -> Detections:
    out = network.run(as_planes([picture.resize(network.size((640, 640)), BILINEAR)], UNIT))
    logits, boxes = out["logits"][0], _corners(out["pred_boxes"][0]) * np.tile(picture.size, 2)
    return _distinct(boxes, expit(logits.max(1)), logits.argmax(1))


def _rt_detr(network: Network, picture: Image.Image) -> Detections:
    planes = as_planes([picture.resize(network.size((640, 640)), BILINEAR)], UNIT)
    out = network.run(planes, orig_target_sizes=np.array([picture.size], np.int64))
    return _distinct(out["boxes"][0], out["scores"][0], out["labels"][0])


def _yolox(network: Network, picture: Image.Image) -> Detections:
    width, height = size = network.size((640, 640))
    padded = ImageOps.pad(picture, size, BILINEAR, (114, 114, 114), centering=(0, 0))
    [[rows]] = network.run(np.ascontiguousarray(as_planes([padded], RAW)[:, ::-1])).values()
    grids = [np.mgrid[: height // s, : width // s, s : s + 1].reshape(3, -1) for s in YOLOX_STRIDES]
    y, x, stride = np.hstack(grids)
    if len(rows) != len(stride) or rows.shape[1] < 6:
        raise network.unfit(f"YOLOX's output of shape (1, {len(stride)}, 5 + classes)")
    cells = np.column_stack([rows[:, 0] + x, rows[:, 1] + y, np.exp(rows[:, 2:4])])
    scale = max(picture.width / width, picture.height / height)
    boxes = _corners(cells * stride[:, None]) * scale
    return _distinct(boxes, rows[:, 4] * rows[:, 5:].max(1), rows[:, 5:].argmax(1))


def _corners(centered: NDArray[Any]) -> Boxes:
    middle, half = centered[:, :2], centered[:, 2:] / 2
    return np.hstack([middle - half, middle + half], dtype=np.float64)


def _distinct(
    boxes: NDArray[Any],
    scores: NDArray[Any],
    classes: NDArray[Any],
    known: tuple[str, ...] = coco.CLASSES,
) -> Detections:
    """Suppress duplicates across classes, since one thing is often found under two names."""
    usable = np.flatnonzero((scores >= MIN_SCORE) & (boxes[:, 2:] > boxes[:, :2]).all(1))
    rows = usable[np.argsort(-scores[usable])][:1000]
    names = [known[c] if c < len(known) else f"class {c}" for c in classes[rows].astype(int)]
    found = Detections(boxes[rows].astype(float), scores[rows].astype(float), np.array(names, str))
    person = found.names == "person"
    same = (overlaps(found.boxes, found.boxes) > DUPLICATE_OVERLAP) & (person[:, None] == person)
    kept = found.names != "-"
    for row in range(len(rows)):
        if kept[row]:
            kept[row + 1 :] &= ~same[row, row + 1 :]
    return found[kept]
