"""Ultralytics' `save_txt` folder: a file a frame, with a line for each detection.

A line is `class, centre x, centre y, width, height` in fractions of the picture, then any
keypoints, then the confidence with `save_conf`, and last the id if it was tracked.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from geovis_edge.data.chunk import Floats
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.errors import InputError
from geovis_edge.formats.detections import Detection, Detections, class_names, frame_numbers
from geovis_edge.formats.text import read_lines

CLASSES = "classes.txt"
_BOX = 5


def read_ultralytics(folder: Path, files: Sequence[Path], skeleton: Skeleton | None) -> Detections:
    """The people of a pose model, or the boxes of a detector."""
    numbers = frame_numbers((file.name for file in files), folder)
    first = min([1, *numbers.values()])  # A video's frames count from 1.
    frames = {numbers[file.name] - first: _read_rows(file) for file in files}
    rows = [row for rows in frames.values() for row in rows]
    count, channels = _keypoint_shape({len(row) - _BOX for row in rows}, skeleton, folder)
    end = _BOX + count * channels
    has_scores = any(len(row) > end + 1 or row[end] % 1 for row in rows if len(row) > end)
    names = class_names(folder, CLASSES, 0)
    found = Detections(folder, in_fractions=True)
    for number, lines in frames.items():
        found.frames[number] = []
        for row in lines:
            id = int(row[-1]) if len(row) > end + has_scores else None
            if count:
                joints = np.ones((count, 3), np.float32)
                joints[:, :channels] = row[_BOX:end].reshape(count, channels)
                found.add(number, Detection(joints, id))
            else:
                box = np.concatenate([row[1:3] - row[3:5] / 2, row[1:3] + row[3:5] / 2])
                score = row[end] if has_scores and len(row) > end else 1.0
                found.add(number, Detection(box, id, names.get(int(row[0]), f"{row[0]:g}"), score))
    return found


def _read_rows(path: Path) -> list[Floats]:
    rows = []
    for number, line in enumerate(read_lines(path), 1):
        try:
            row = np.array(line.split(), np.float32)
        except ValueError:
            row = np.full(1, np.nan, np.float32)
        if len(row) >= _BOX and np.isfinite(row).all() and (abs(row[1:_BOX]) <= 1.5).all():
            rows.append(row)
        elif len(row):
            raise InputError(
                f"{path}, line {number}: expected Ultralytics' class and box, in fractions of the"
                f" picture, but got {line.strip()[:80]!r}."
            )
    return rows


def _keypoint_shape(widths: set[int], skeleton: Skeleton | None, folder: Path) -> tuple[int, int]:
    """The joints, and the values of each, that leave at most a confidence and an id on a line."""
    count = len(skeleton) if skeleton else 17
    for joints, channels in ((0, 0), (count, 3), (count, 2)):
        if all(0 <= width - joints * channels <= 2 for width in widths):
            return joints, channels
    raise InputError(
        f"{folder}: lines have {' or '.join(map(str, sorted(widths)[:3]))} values after the box,"
        f" which fits neither a detector nor {count} joints. Name other joints with --skeleton."
        " Masks and turned boxes are not read."
    )
