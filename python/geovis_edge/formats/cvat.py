"""CVAT's XML 1.1: tracks ("CVAT for video"), or shapes in pictures ("CVAT for images")."""

import logging
import math
import re
from collections import Counter
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from geovis_edge.errors import InputError
from geovis_edge.formats.detections import Detection, Detections
from geovis_edge.formats.text import read_xml, xml_number

MAX_INTERPOLATED_BOXES = 2_000_000
_WITH_AREA = ("box", "polygon", "ellipse", "mask")


def read_cvat(path: Path) -> Detections:
    """The bounding box of each shape that has an area."""
    root = read_xml(path, "annotations")
    if len(tasks := {part.get("task_id") for part in root} - {None}) > 1:
        raise InputError(f"{path} holds {len(tasks)} tasks. Export one task at a time.")
    found = Detections(path, are_people=False, size=_size(root))
    step = re.search(r"step\s*=\s*([1-9]\d{0,8})", root.findtext("meta//frame_filter", ""))
    _add_tracks(found, root, int(step[1]) if step else 1)
    for image in root.iterfind("image"):
        shapes = (shape for shape in image if shape.tag in _WITH_AREA)
        boxes = [Detection(_box(shape, path), None, shape.get("label")) for shape in shapes]
        found.frames[xml_number(image, "id", path)] = boxes
    tags = Counter(shape.tag for shape in (*root.iterfind("track/*"), *root.iterfind("image/*")))
    if others := [f"{count} {tag}" for tag, count in tags.items() if tag not in _WITH_AREA]:
        logging.getLogger(__name__).warning(
            "%s: left out shapes that are no boxes: %s.", path, ", ".join(others)
        )
    return found


def _size(root: Element) -> tuple[int, int] | None:
    image = root.find("image")
    width, height = (
        root.findtext(f"meta//original_size/{side}", "" if image is None else image.get(side, ""))
        for side in ("width", "height")
    )
    is_stated = all(re.fullmatch(r"\s*[1-9]\d{0,8}\s*", side) for side in (width, height))
    return (int(width), int(height)) if is_stated else None


def _add_tracks(found: Detections, root: Element, step: int) -> None:
    interpolated = 0
    for track in root.iterfind("track"):
        id, name = int(xml_number(track, "id", found.path)), track.get("label")
        shapes = {int(xml_number(s, "frame", found.path)): s for s in track if s.tag in _WITH_AREA}
        previous: tuple[int, NDArray[np.float64]] | None = None
        for frame, shape in sorted(shapes.items()):
            box = _box(shape, found.path)
            if previous:  # Some writers keep only the keyframes.
                start, start_box = previous
                interpolated += (frame - start - 1) // step
                if interpolated > MAX_INTERPOLATED_BOXES:
                    raise InputError(
                        f"{found.path}: the gap between frames {start} and {frame} of track {id}"
                        f" passes the limit of {MAX_INTERPOLATED_BOXES:,} interpolated boxes."
                    )
                for between in range(start + step, frame, step):
                    moved = start_box + (box - start_box) * (between - start) / (frame - start)
                    found.add(between, Detection(moved, id, name))
            previous = None if shape.get("outside") == "1" else (frame, box)
            if previous:
                found.add(frame, Detection(box, id, name))


def _box(shape: Element, path: Path) -> NDArray[np.float64]:
    def numbers(*attributes: str) -> NDArray[np.float64]:
        return np.array([xml_number(shape, attribute, path) for attribute in attributes])

    if shape.tag == "polygon":
        try:
            points = np.array([p.split(",") for p in shape.get("points", "").split(";")], float)
            return np.concatenate([points.min(axis=0), points.max(axis=0)]).reshape(4)
        except ValueError as error:
            raise InputError(f'{path}: a polygon needs points as "x,y;x,y;...".') from error
    if shape.tag == "ellipse":
        centre, half = numbers("cx", "cy"), numbers("rx", "ry")
    elif shape.tag == "mask":
        half = numbers("width", "height") / 2
        centre = numbers("left", "top") + half
    else:
        low, high = numbers("xtl", "ytl"), numbers("xbr", "ybr")
        centre, half = (low + high) / 2, abs(high - low) / 2
    if "rotation" in shape.attrib:
        angle = math.radians(xml_number(shape, "rotation", path))
        along, across = half * abs(math.cos(angle)), half[::-1] * abs(math.sin(angle))
        half = np.hypot(along, across) if shape.tag == "ellipse" else along + across
    return np.concatenate([centre - half, centre + half])
