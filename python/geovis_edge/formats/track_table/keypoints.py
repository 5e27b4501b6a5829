"""The skeletons in a table. Pose tools have no CSV format, so each script has its own names."""

import re
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from geovis_edge.data.chunk import Floats
from geovis_edge.data.skeleton import LAYOUTS, Skeleton
from geovis_edge.errors import InputError
from geovis_edge.formats.columns import Columns
from geovis_edge.formats.joint_names import JOINT_NAMES
from geovis_edge.formats.table import Table, column_key
from geovis_edge.formats.track_table.boxes import box_columns

_PREFIX = "(?:pose)?(?:landmarks?|lm|l|keypoints?|kpts?|kps?|k|joint|j|point|pt|p)??"
_POINT = rf"(?P<point>\d{{1,4}}|{'|'.join(JOINT_NAMES)})"
SCORE = re.compile("visibility|visible|vis|v|confidence|conf|c|score|s|likelihood|prob")
_AXIS = f"(?P<axis>x|y|{SCORE.pattern})"
_ONE_POINT = re.compile(_PREFIX + _POINT)
_WIDE = [re.compile(_PREFIX + _POINT + _AXIS), re.compile(_PREFIX + _AXIS + _PREFIX + _POINT)]
_MEDIAPIPE_WORDS = re.compile(r"landmark|visibility|^l\d|(^|\d)z(\d|$)")
MEDIAPIPE = Skeleton.of("mediapipe33")
_WHOLE_BODIES = (17, 18, 25, 26, 33, 133, 136)
_HOLISTIC = (75, 501, 511, 543, 553)  # MediaPipe's pose, and then hands, a face, or both.
_HAND, _MEDIAPIPE_HIP = 21, 23


class Skeletons(NamedTuple):
    """(people, joints, 3) values, NaN where the table has none, and their layout if it is named."""

    values: Floats
    layout: Skeleton | None = None


class _Cell(msgspec.Struct):
    """All keypoints in one cell, as in Ultralytics' `to_csv`."""

    x: list[float]
    y: list[float]
    visible: list[float] = []


def wide_columns(keys: Collection[str]) -> dict[str, tuple[str, int]]:
    """The point of each column such as `L0_x`, `x1` or `NOSE_x`, and its axis: x, y or score."""
    box = box_columns(keys)
    return {
        key: (match["point"], {"x": 0, "y": 1}.get(match["axis"], 2))
        for key in keys
        for pattern in _WIDE
        if key not in box and (match := pattern.fullmatch(key))
    }


def from_wide(
    columns: Columns, wide: Mapping[str, tuple[str, int]], given: Skeleton | None
) -> Skeletons:
    """A skeleton for each row, from the last numeric columns."""
    points = dict.fromkeys(point for point, _ in wide.values())
    places, count, layout = _find_joints(points, columns.table, given)
    values = _no_joints(len(columns), count)
    for column, (point, axis) in enumerate(wide.values(), -len(wide)):
        if point in places:
            values[:, places[point], axis] = columns.numbers[:, column]
    return Skeletons(values, layout)


def from_long(
    columns: Columns, cells: Sequence[str], owners: Iterable[Hashable], given: Skeleton | None
) -> Skeletons:
    """A skeleton for each distinct owner of rows. `cells` say which joint a row is."""
    points = {}
    for cell in dict.fromkeys(cells):
        if not (match := _ONE_POINT.fullmatch(column_key(cell.strip().removesuffix(".0")))):
            raise columns.error(cells.index(cell), f'expected a joint, not "{cell}".')
        points[cell] = match["point"]
    places, count, layout = _find_joints(dict.fromkeys(points.values()), columns.table, given)
    numbers: dict[Hashable, int] = {}
    people = np.array([numbers.setdefault(owner, len(numbers)) for owner in owners])
    joints = np.array([places.get(points[cell], -1) for cell in cells])
    rows = np.flatnonzero(joints >= 0)
    _, firsts = np.unique(people[rows] * count + joints[rows], return_index=True)
    for row in np.delete(rows, firsts).tolist():
        raise columns.error(row, f'joint "{cells[row]}" is twice in one frame.')
    values = _no_joints(len(numbers), count)
    values[people[rows], joints[rows], : columns.numbers.shape[1]] = columns.numbers[rows]
    return Skeletons(values, layout)


def from_cells(columns: Columns) -> Skeletons:
    """A skeleton for each row, from a `keypoints` column. Without one, they have no joints."""
    cells = columns.dictionaries("keypoints", _Cell)
    values = _no_joints(len(columns), max((len(cell.x) for cell in cells.values()), default=0))
    for row, cell in cells.items():
        parts = (cell.x, cell.y, cell.visible or [1] * len(cell.x))
        if set(map(len, parts)) != {values.shape[1]}:
            raise columns.error(row, f"expected {values.shape[1]} keypoints, as in other rows.")
        values[row].T[:] = parts
    return Skeletons(values)


def _no_joints(people: int, joints: int) -> Floats:
    return np.full((people, joints, 3), np.nan, np.float32)


def _find_joints(
    points: Collection[str], table: Table, given: Skeleton | None
) -> tuple[dict[str, int], int, Skeleton | None]:
    """Each point's place, the count of joints, and their layout if the points have names."""
    if names := {point: JOINT_NAMES[point] for point in points if not point.isdigit()}:
        held = set(names.values())
        whole = (layout for layout in LAYOUTS.values() if set(layout) == held)
        part = (
            MEDIAPIPE.joints if held.issubset(MEDIAPIPE.joints) else dict.fromkeys(names.values())
        )
        skeleton = Skeleton(tuple(next(whole, part)))
        places = {point: skeleton.joints.index(name) for point, name in names.items()}
        return places, len(skeleton), skeleton
    is_mediapipe = any(map(_MEDIAPIPE_WORDS.search, table.header))
    first, count = _numbering(set(map(int, points)), is_mediapipe, given, table.path)
    return {p: int(p) - first for p in points if int(p) - first < count}, count, None


def _numbering(
    numbers: set[int], is_mediapipe: bool, given: Skeleton | None, path: Path
) -> tuple[int, int]:
    """The number of the skeleton's first joint, and how many it has."""
    first, last, count = min(numbers), max(numbers), len(numbers)
    if first <= 1 and count == last - first + 1:
        if given and count == len(given):
            return first, count
        if count in _HOLISTIC or (count == 25 and is_mediapipe):  # Its old upper body had 25.
            return first, len(MEDIAPIPE)
        if count in _WHOLE_BODIES:
            return first, count
        if count == _HAND and not given:
            raise InputError(
                f"{path} has 21 joints, like the landmarks of a hand. If they are a body's, name"
                " them with --skeleton."
            )
    if given:  # Only some joints were saved.
        if last >= len(given):
            raise InputError(f"{path}: people have {given.mismatch(last + 1 - min(first, 1))}")
        return 0, len(given)
    if (_MEDIAPIPE_HIP if is_mediapipe else len(LAYOUTS["halpe26"])) <= last < len(MEDIAPIPE):
        return 0, len(MEDIAPIPE)
    raise InputError(
        f"{path} has {count} joints, numbered {first} to {last}, which is no layout that we know."
        " Give the layout that they are from, or their names in order, with --skeleton."
    )
