"""MediaPipe pose landmarks in CSV.

MediaPipe has no file format, so every script names the columns in its own way. A wide table has
one row a person (`L0_x`, `x1`, `NOSE_x`), and a long one has one row a landmark.
"""

import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from geovis_edge.data.chunk import Floats
from geovis_edge.data.skeleton import LAYOUTS
from geovis_edge.errors import InputError
from geovis_edge.formats.detections import Detection, Detections
from geovis_edge.formats.table import Row, Table, column_key
from geovis_edge.tracking.tracker import visible_joints

_COUNT = 33
_HAND_COUNT = 21
_BY_NAME = {column_key(name): index for index, name in enumerate(LAYOUTS["mediapipe33"])}
_HIPS = [_BY_NAME["lefthip"], _BY_NAME["righthip"]]
_PREFIX = "(?:pose)?(?:landmarks?|lm|l|keypoint|kp|joint|point|p)??"
_POINT = rf"(?P<point>\d{{1,4}}|{'|'.join(_BY_NAME)})"
_AXIS = "(?P<axis>x|y|visibility|vis|v)"
_LANDMARK = re.compile(_PREFIX + _POINT)
_WIDE = [re.compile(_PREFIX + _POINT + _AXIS), re.compile(_PREFIX + _AXIS + _PREFIX + _POINT)]
_LONG = re.compile(r"(landmark|joint|keypoint|point|lm)(id|index|idx|name|number)?|id|name|index")
_FRAME = re.compile(r"frame(id|index|idx|no|num|number|count)?")
_PERSON = re.compile(r"(person|pose)(id|index|idx)?")
_SECONDS_PER_UNIT = {"timems": 1e-3, "timestampms": 1e-3} | dict.fromkeys(
    ("time", "times", "timesec", "timeseconds", "timestamps", "timestampsec", "seconds"), 1.0
)

_People = dict[tuple[float, str], Floats]


def read_mediapipe(path: Path) -> Detections | None:
    """The people; None if the file has no landmark columns."""
    table = Table.find(path, lambda keys: _is_long(keys) or len(_wide_columns(keys)) > 4)
    if table is None:
        return None
    clock = next((key for key in table.header if key in _SECONDS_PER_UNIT), None)
    moments = _moments(table, clock)
    people = _read_long(table, moments) if _is_long(table.header) else _read_wide(table, moments)
    found = Detections(path, True, layouts=["mediapipe33"], in_seconds=clock is not None)
    for (moment, _), joints in people.items():
        rows = found.frames.setdefault(moment, [])
        if np.isfinite(joints[:, :2]).any():
            rows.append(Detection(joints))
    if any(found.frames.values()):
        found.in_fractions = _are_fractions(np.array(list(people.values()))[..., :2], path)
    return found


def _are_fractions(points: Floats, path: Path) -> bool:
    seen = visible_joints(points)
    if np.array_equal(np.flatnonzero(seen.any(axis=0)), np.arange(_HAND_COUNT)):
        raise InputError(f"{path} has the 21 landmarks of a hand, but a pose has {_COUNT}.")
    hips = points[:, _HIPS][seen[:, _HIPS].all(axis=1)]
    if len(hips) and np.abs(hips.mean(axis=1)).max() < 0.02:
        raise InputError(
            f"{path} has world landmarks, in metres from the hips, and no image coordinates."
            " Save pose_landmarks, not pose_world_landmarks."
        )
    return not seen.any() or bool(np.median(np.abs(points[seen])) < 2)


def _first(pattern: re.Pattern[str], keys: Iterable[str]) -> str:
    """The longest key is the most specific: `landmark_id` before `id`."""
    return max(filter(pattern.fullmatch, keys), key=len, default="")


def _is_long(keys: Iterable[str]) -> bool:
    is_box = not {"w", "width"}.isdisjoint(keys)
    return {"x", "y"} <= set(keys) and bool(_first(_LONG, keys)) and not is_box


def _wide_columns(keys: Iterable[str]) -> dict[str, re.Match[str]]:
    return {key: match for key in keys for pattern in _WIDE if (match := pattern.fullmatch(key))}


def _moments(table: Table, clock: str | None) -> Iterator[tuple[Row, tuple[float, str]]]:
    """Each row with its time or frame number, and the person that it belongs to."""
    column, person = clock or _first(_FRAME, table.header), _first(_PERSON, table.header)
    if not column and _is_long(table.header):
        raise InputError(f'{table.path}: expected a "frame" or "time" column.')
    for index, row in enumerate(table):
        moment = _number(row, column) * _SECONDS_PER_UNIT.get(column, 1) if column else index
        if not math.isfinite(moment):
            raise InputError(f'{row.where}: "{column}" must be a number, but is "{row[column]}".')
        yield row, (moment, row[person].strip())


def _read_wide(table: Table, moments: Iterable[tuple[Row, tuple[float, str]]]) -> _People:
    columns = _wide_columns(table.header)
    numbers = {int(match["point"]) for match in columns.values() if match["point"].isdigit()}
    first = int(0 not in numbers and (_COUNT in numbers or numbers == set(range(1, 22))))
    places = {
        key: (_index(match["point"], first), "xyv".index(match["axis"][0]))
        for key, match in columns.items()
        if _index(match["point"], first) < _COUNT
    }
    joint_of, axis_of = np.array(list(places.values()), int).reshape(-1, 2).T
    people: _People = {}
    for row, key in moments:
        if key in people:
            raise InputError(f"{row.where}: repeats the frame of an earlier row.")
        people[key] = _no_joints()
        people[key][joint_of, axis_of] = [_number(row, column) for column in places]
    return people


def _read_long(table: Table, moments: Iterable[tuple[Row, tuple[float, str]]]) -> _People:
    column = _first(_LONG, table.header)
    visibility = _first(re.compile("visibility|vis|v"), table.header)
    people: _People = {}
    for row, key in moments:
        match = _LANDMARK.fullmatch(column_key(row[column].strip().removesuffix(".0")))
        if not match or (index := _index(match["point"], 0)) >= _COUNT:
            raise InputError(
                f'{row.where}: expected a pose landmark, by name or 0 to 32, not "{row[column]}".'
            )
        if key not in people:
            people[key] = _no_joints()
        if not math.isnan(people[key][index, 0]):
            raise InputError(f'{row.where}: landmark "{row[column]}" is twice in one frame.')
        confidence = _number(row, visibility) if visibility else 1.0
        people[key][index] = _number(row, "x"), _number(row, "y"), confidence
    return people


def _index(point: str, first: int) -> int:
    return int(point) - first if point.isdigit() else _BY_NAME[point]


def _no_joints() -> Floats:
    return np.full((_COUNT, 3), (np.nan, np.nan, 1), np.float32)


def _number(row: Row, column: str) -> float:
    text = row[column]
    try:
        return float(text.replace(",", "."))
    except ValueError:
        if text.strip().lower() in ("", "none", "null", "na", "n/a", "#n/a"):
            return math.nan
        raise InputError(f'{row.where}: "{column}" must be a number, but is "{text}".') from None
