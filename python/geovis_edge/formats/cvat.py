"""CVAT's XML 1.1: tracks ("CVAT for video"), or shapes in pictures ("CVAT for images")."""

import logging
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from geovis_edge.data.detectors import is_person
from geovis_edge.errors import InputError
from geovis_edge.formats.detections import Detection, Detections
from geovis_edge.formats.joint_names import skeleton_named
from geovis_edge.formats.text import read_xml, xml_number

MAX_INTERPOLATED_BOXES = 2_000_000
_WITH_AREA = ("box", "polygon", "ellipse", "mask")


def read_cvat(path: Path) -> Detections:
    """The skeletons of people, and the bounding box of each shape that has an area."""
    root = read_xml(path, "annotations")
    if len(tasks := {part.get("task_id") for part in root} - {None}) > 1:
        raise InputError(f"{path} holds {len(tasks)} tasks. Export one task at a time.")
    found = Detections(path, size=_size(root))
    step = re.search(r"step\s*=\s*([1-9]\d{0,8})", root.findtext("meta//frame_filter", ""))
    shapes = [(track.get("label"), shape) for track in root.iterfind("track") for shape in track]
    shapes += [(shape.get("label"), shape) for shape in root.iterfind("image/*")]
    joints, people = _people(shapes)
    if skeleton := skeleton_named(joints):
        found.layouts = [skeleton]

    def detection(shape: Element, label: str | None, id: int | None = None) -> Detection | None:
        if shape.tag == "skeleton" and label in people:
            return Detection(_joints(shape, joints, path), id)
        return Detection(_box(shape, path), id, label) if shape.tag in _WITH_AREA else None

    _add_tracks(found, root, int(step[1]) if step else 1, detection)
    for image in root.iterfind("image"):
        rows = (detection(shape, shape.get("label")) for shape in image if not _is_outside(shape))
        found.frames[xml_number(image, "id", path)] = list(filter(None, rows))
    others = Counter(
        shape.tag
        for label, shape in shapes
        if shape.tag not in _WITH_AREA and not (shape.tag == "skeleton" and label in people)
    )
    if others:
        listed = ", ".join(f"{count} {tag}" for tag, count in others.items())
        logging.getLogger(__name__).warning(
            "%s: left out shapes that are neither boxes nor people: %s.", path, listed
        )
    return found


def _people(shapes: Iterable[tuple[str | None, Element]]) -> tuple[list[str], set[str | None]]:
    """The joints of a person, and the labels whose skeletons have them."""
    joints: dict[str | None, dict[str, None]] = {}
    for label, shape in shapes:
        if shape.tag == "skeleton":
            names = (point.get("label", "") for point in shape.iterfind("points"))
            joints.setdefault(label, {}).update(dict.fromkeys(names))
    person = max(joints, key=lambda label: (is_person(label), len(joints[label])), default=None)
    listed = list(joints.get(person, ()))
    if all(map(str.isdecimal, listed)):
        listed.sort(key=int)
    # A joint that is never in sight may be left out of the file.
    return listed, {
        label
        for label in joints
        if 2 * len(joints[label].keys() & listed) > max(len(listed), len(joints[label]))
    }


def _is_outside(shape: Element) -> bool:
    points = shape.findall("points") if shape.tag == "skeleton" else [shape]
    return shape.get("outside") == "1" or all(point.get("outside") == "1" for point in points)


def _joints(shape: Element, names: Sequence[str], path: Path) -> NDArray[np.float64]:
    points = {point.get("label"): point for point in shape.iterfind("points")}
    joints = np.full((len(names), 3), (np.nan, np.nan, 0))
    for joint, name in zip(joints, names, strict=True):
        if name in points:
            joint[:] = *_points(points[name], path)[0], not _is_outside(points[name])
    return joints


def _points(shape: Element, path: Path) -> NDArray[np.float64]:
    try:
        pairs = [pair.split(",") for pair in shape.get("points", "").split(";")]
        return np.array(pairs, float).reshape(len(pairs), 2)
    except ValueError as error:
        raise InputError(f'{path}: <{shape.tag}> needs points as "x,y;x,y;...".') from error


def _size(root: Element) -> tuple[int, int] | None:
    image = root.find("image")
    width, height = (
        root.findtext(f"meta//original_size/{side}", "" if image is None else image.get(side, ""))
        for side in ("width", "height")
    )
    is_stated = all(re.fullmatch(r"\s*[1-9]\d{0,8}\s*", side) for side in (width, height))
    return (int(width), int(height)) if is_stated else None


def _add_tracks(
    found: Detections,
    root: Element,
    step: int,
    detection: Callable[[Element, str | None, int], Detection | None],
) -> None:
    interpolated = 0
    for track in root.iterfind("track"):
        id = int(xml_number(track, "id", found.path))
        shapes = {
            int(xml_number(shape, "frame", found.path)): (row, _is_outside(shape))
            for shape in track
            if (row := detection(shape, track.get("label"), id))
        }
        previous: tuple[int, Detection] | None = None
        for frame, (row, is_outside) in sorted(shapes.items()):
            if previous and frame - previous[0] > step:  # Some writers keep only the keyframes.
                start, first = previous
                interpolated += (frame - start - 1) // step
                if interpolated > MAX_INTERPOLATED_BOXES:
                    raise InputError(
                        f"{found.path}: the gap between frames {start} and {frame} of track {id}"
                        f" passes the limit of {MAX_INTERPOLATED_BOXES:,} interpolated shapes."
                    )
                change = np.nan_to_num(np.subtract(row.values, first.values)) / (frame - start)
                if change.ndim == 2:
                    change[:, 2] = 0  # A joint is in sight, or not, until its next keyframe.
                for between in range(start + step, frame, step):
                    moved = first.values + change * (between - start)
                    found.add(between, first._replace(values=moved))
            previous = None if is_outside else (frame, row)
            if previous:
                found.add(frame, row)


def _box(shape: Element, path: Path) -> NDArray[np.float64]:
    def numbers(*attributes: str) -> NDArray[np.float64]:
        return np.array([xml_number(shape, attribute, path) for attribute in attributes])

    if shape.tag == "polygon":
        points = _points(shape, path)
        return np.concatenate([points.min(axis=0), points.max(axis=0)])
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
