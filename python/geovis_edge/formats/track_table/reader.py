"""From a table's rows to detections: when each was seen, whose it is, and in which units."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from geovis_edge.data.chunk import Floats
from geovis_edge.data.frame import Id
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.errors import InputError
from geovis_edge.formats.columns import Columns, has_value, most_specific
from geovis_edge.formats.detections import Detection, Detections, frame_numbers, track_id
from geovis_edge.formats.spreadsheet import id_from_name
from geovis_edge.formats.table import Table
from geovis_edge.formats.text import read_start, unknown_format
from geovis_edge.formats.track_table import keypoints
from geovis_edge.formats.track_table.boxes import box_columns, read_boxes
from geovis_edge.formats.track_table.clock import CLOCKS, FRAME, read_clock
from geovis_edge.formats.track_table.keypoints import MEDIAPIPE, wide_columns
from geovis_edge.tracking.tracker import visible_joints

_JOINT = re.compile(
    r"(landmark|joint|keypoint|kp|point|lm)(id|index|idx|name|number)?|id|name|index"
)
_TRACK = re.compile(r"(track|tracker|tracking|object|obj)id|track|id")
# Often a mere place in the frame's list, so it tells rows apart but is no track id.
_PERSON = re.compile(r"(person|pose)(id|index|idx)?")
_NAME, _CLASS = re.compile("classname|name|label|category"), re.compile("class|classid|cls")
_SCORE = re.compile("confidence|conf|score")
_TEXTS = (CLOCKS, _JOINT, _TRACK, _PERSON, _NAME, _CLASS, _SCORE)
_WANTED = re.compile("|".join([*(each.pattern for each in _TEXTS), "box", "keypoints"]))
_VISIBILITY = re.compile(r"vis(?!ible)|(^|\d)v(\d|$)")
_HIPS = [MEDIAPIPE.joints.index(name) for name in ("left_hip", "right_hip")]

_Owner = tuple[float, Id | None, str]
"""A row's moment, track id and person."""


def read_table_folder(folder: Path, files: Sequence[Path], given: Skeleton | None) -> Detections:
    """A table for each frame, as Ultralytics' `to_csv` gives them. Their names are numbered."""
    numbers, found = frame_numbers((file.name for file in files), folder), Detections(folder)
    for file in files:
        found.frames[numbers[file.name]] = []
        if part := read_track_table(file, False, given, numbers[file.name]):
            found = replace(part, path=folder, frames=found.frames) if part.frames else found
            found.frames |= part.frames
        elif read_start(file, "a table").strip(' \n"'):
            raise unknown_format(file, "a table of keypoints or boxes")
    return found


def read_track_table(
    path: Path, has_fps: bool, given: Skeleton | None, frame: int | None = None
) -> Detections | None:
    """The people and boxes, all of one `frame` if it is given. None if it is no such table."""
    table = Table.find(path, _is_header)
    if table is None:
        return None
    wide, box = wide_columns(table.header), box_columns(table.header)
    is_long = not wide and _is_long(table.header)
    score = most_specific(keypoints.SCORE, table.header)
    numeric = ["x", "y", *filter(None, [score])] if is_long else [*box, *wide]
    found, columns = Detections(path), Columns(table, numeric, _WANTED)
    if not len(columns):
        return found
    if frame is not None:
        columns.texts = {k: v for k, v in columns.texts.items() if not CLOCKS.fullmatch(k)}
        columns.texts["frame"] = [str(frame)] * len(columns)
    joints = columns.texts.pop(columns.find(_JOINT), [""]) if is_long else []
    owners, found.in_seconds = _owners(columns, has_fps, rows_are_frames=bool(wide))
    if is_long:
        skeletons, layout = keypoints.from_long(columns, joints, owners, given)
        owners = list(dict.fromkeys(owners))
    elif wide:
        skeletons, layout = keypoints.from_wide(columns, wide, given)
        _check_repeats(columns, owners)
    else:
        skeletons, layout = keypoints.from_cells(columns)
    found.layouts = [layout] if layout else found.layouts
    found.frames = {moment: [] for moment, _, _ in owners}
    is_person = _add_people(found, owners, skeletons)
    found.places_hidden_joints = skeletons.shape[1] == len(MEDIAPIPE) and any(
        map(_VISIBILITY.search, numeric)
    )
    if is_long or is_person.all():
        return found
    boxes, names, scores = read_boxes(columns, box), _names(columns), _box_scores(columns)
    # A bare x and y in fractions could be a box's corner or its centre, so they are not scaled.
    found.in_fractions |= not is_person.any() and "x" not in box and _are_fractions(boxes)
    for row in np.flatnonzero(np.isfinite(boxes).all(axis=1) & ~is_person):
        if names[row] or not wide:  # Else it is a person whose pose was not found.
            moment, id, _ = owners[row]
            found.add(moment, Detection(boxes[row], id, names[row], scores[row]))
    return found


def _is_header(keys: set[str]) -> bool:
    has_cells = len(keys) > 2 and not keys.isdisjoint(("box", "keypoints"))
    return bool(has_cells or _is_long(keys) or box_columns(keys) or len(wide_columns(keys)) > 4)


def _is_long(keys: Collection[str]) -> bool:
    return {"x", "y"} <= set(keys) and bool(most_specific(_JOINT, keys)) and not box_columns(keys)


def _owners(columns: Columns, has_fps: bool, rows_are_frames: bool) -> tuple[list[_Owner], bool]:
    """Each row's owner, and whether the moments are seconds."""
    ids, people = _ids(columns), columns.cells(columns.find(_PERSON))
    clock = read_clock(columns, has_fps)
    if clock is None and (not rows_are_frames or len(set(zip(ids, people, strict=True))) > 1):
        raise InputError(
            f'{columns.table.path}: expected a "frame" or "time" column, to say when each row is.'
        )
    moments, in_seconds = clock or (np.arange(len(columns), dtype=np.float64), False)
    return list(zip(moments.tolist(), ids, people, strict=True)), in_seconds


def _ids(columns: Columns) -> list[Id | None]:
    key = columns.find(_TRACK)
    cells = columns.cells(key)
    ids = {cell: _id(cell.strip()) for cell in set(cells)}
    is_row_number = key == "id" and len(ids) == len(cells) > 10
    return [None if is_row_number else ids[cell] for cell in cells]


def _id(cell: str) -> Id | None:
    if re.fullmatch(r"-?\d+[.,]\d+([eE]\+?\d+)?", cell):  # pandas' floats, where some have none.
        return track_id(float(cell.replace(",", ".")))
    return track_id(id_from_name(cell)) if has_value(cell) else None


def _check_repeats(columns: Columns, owners: Sequence[_Owner]) -> None:
    """Only rows that follow each other under one frame number are several people."""
    seen, has_frames = set(), bool(columns.find(FRAME))
    for row, owner in enumerate(owners):
        if owner in seen and not (has_frames and owner[0] == owners[row - 1][0]):
            raise columns.error(row, "repeats the frame of an earlier row.")
        seen.add(owner)


def _add_people(
    found: Detections, owners: Sequence[_Owner], skeletons: Floats
) -> NDArray[np.bool_]:
    """Add the skeletons that have a joint, and say which those are."""
    places, scores = skeletons[..., :2], skeletons[..., 2]
    # An empty column is no column, and neither is one of zeros.
    scores[np.isnan(scores) | (not np.nan_to_num(scores).any())] = 1
    if skeletons.shape[1] == len(MEDIAPIPE) and _are_about_the_hips(places):
        raise InputError(
            f"{found.path} has world landmarks, in metres from the hips, and no image coordinates."
            " Save pose_landmarks, not pose_world_landmarks."
        )
    found.in_fractions = _are_fractions(places)
    is_person = np.isfinite(places).any(axis=(1, 2))
    for row in np.flatnonzero(is_person).tolist():
        found.add(owners[row][0], Detection(skeletons[row], owners[row][1]))
    return np.asarray(is_person)


def _names(columns: Columns) -> list[str | None]:
    cells = columns.cells(columns.find(_NAME) or columns.find(_CLASS))
    return [cell.strip().removesuffix(".0") or None for cell in cells]


def _box_scores(columns: Columns) -> list[float]:
    key = columns.find(_SCORE)
    return [s if s >= 0 else 1 for s in columns.floats(key)] if key else [1] * len(columns)


def _are_about_the_hips(places: Floats) -> bool:
    hips = places[:, _HIPS][visible_joints(places[:, _HIPS]).all(axis=1)]
    return bool(len(hips) and np.abs(hips.mean(axis=1)).max() < 0.02)


def _are_fractions(places: Floats) -> bool:
    given = np.abs(places[np.isfinite(places) & (places != 0)])
    return bool(len(given) and np.median(given) < 2)
