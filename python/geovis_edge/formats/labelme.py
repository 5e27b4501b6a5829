"""LabelMe's JSON, as named boxes."""

import math
from collections import Counter
from pathlib import Path

import msgspec

from geovis_edge.errors import InputError
from geovis_edge.formats.text import read_json

Box = tuple[float, float, float, float]
Point = tuple[float, float]

_WITHOUT_AREA = ("point", "points", "line", "linestrip")
_IGNORED_LABELS = ("__ignore__", "_background_")


class _Shape(msgspec.Struct):
    label: str
    points: list[Point]
    shape_type: str | None = None
    group_id: int | str | None = None

    def outline(self) -> list[Point]:
        if self.shape_type != "circle" or len(self.points) != 2:
            return self.points
        (x, y), radius = self.points[0], math.dist(*self.points)
        return [(x - radius, y - radius), (x + radius, y + radius)]


class _Document(msgspec.Struct, rename="camel"):
    shapes: list[_Shape]
    image_width: int | None = None
    image_height: int | None = None


def read_labelme(path: Path) -> list[tuple[str, Box]]:
    """The bounding box of each shape or group, in fractions. Repeated labels are numbered."""
    document = read_json(path, _Document)
    width, height = document.image_width or 0, document.image_height or 0
    if width <= 0 or height <= 0:
        raise InputError(f"{path} has no imageWidth and imageHeight. Save it again in LabelMe.")
    groups: dict[tuple[str, str], list[Point]] = {}
    for index, shape in enumerate(document.shapes):
        if shape.points and not (
            shape.shape_type in _WITHOUT_AREA or shape.label in _IGNORED_LABELS
        ):
            group = f"shape {index}" if shape.group_id is None else f"group {shape.group_id}"
            groups.setdefault((shape.label.strip(), group), []).extend(shape.outline())
    if document.shapes and not groups:
        raise InputError(f"{path} has no shape with an area. Draw rectangles or polygons.")
    uses = Counter(label for label, _ in groups)
    boxes: dict[str, Box] = {}
    numbers: Counter[str] = Counter()
    for (label, _), points in groups.items():
        name = label
        while name in boxes or uses[name] > (name == label):
            numbers[label] += 1
            name = f"{label}{numbers[label]}"
        xs, ys = [_inside(x / width) for x, _ in points], [_inside(y / height) for _, y in points]
        boxes[name] = (min(xs), min(ys), max(xs), max(ys))
    return list(boxes.items())


def _inside(fraction: float) -> float:
    return min(max(fraction, 0.0), 1.0)
