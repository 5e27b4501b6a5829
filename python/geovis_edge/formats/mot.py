"""MOTChallenge text: `frame, id, left, top, width, height, score or flag, class, ...`."""

import logging
import math
import re
from pathlib import Path

from geovis_edge.data.tracks import picture_size
from geovis_edge.errors import InputError
from geovis_edge.formats.detections import Detection, Detections, class_names, track_id
from geovis_edge.formats.table import column_key
from geovis_edge.formats.text import read_lines

_COLUMNS = "frame, id, left, top, width, height"
_GROUND_TRUTH_COLUMNS = 9
_BLANK = " \t\r\n,;"
_BOX = "(bb|bbox|box)?"
_HEADER = re.compile(
    r"frame(id|index|idx|no|num|number)?,(track|tracker|object|obj|target|person)?(id|identity),"
    rf"{_BOX}(left|x|xmin|x1),{_BOX}(top|y|ymin|y1),{_BOX}(width|w),{_BOX}(height|h)"
    r"($|,(conf|score|flag|active|notignored))"
)


def is_mot(start: str) -> bool:
    """Whether a file starts with rows of 6 to 10 numbers, and no header names other columns."""
    above: list[list[str]] = []
    for line in filter(None, (line.strip(_BLANK) for line in start.splitlines()[:10])):
        row = _numbers(line)
        if 6 <= len(row) <= 10 and all(map(math.isfinite, row)):
            headers = (
                ",".join(map(column_key, cells)) for cells in above if len(cells) >= len(row)
            )
            return all(map(_HEADER.match, headers))
        if not any(map(math.isfinite, row)):
            above.append(re.split("[,;\t]" if re.search("[,;\t]", line) else " +", line))
    return False


def read_mot(path: Path) -> Detections:
    """The boxes, with the rate and size of a `seqinfo.ini` beside the file or one folder up."""
    rows = _read_rows(path)
    seventh = {row[6] for row in rows if len(row) > 6}
    has_flags, has_scores = seventh == {0, 1}, max(seventh, default=0) > 0
    names = class_names(path.parent, "labels.txt", 1)
    first = min([1, *(row[0] for row in rows)])
    found, ignored = Detections(path), 0
    for row in rows:
        frame, id, left, top, width, height = row[:6]
        detections = found.frames.setdefault(frame - first, [])
        score = row[6] if has_scores else 1.0
        if has_flags and not score:
            ignored += 1
            continue
        name = names.get(int(row[7])) if len(row) == _GROUND_TRUTH_COLUMNS else None
        box = (left, top, left + width, top + height)
        detections.append(Detection(box, track_id(id), name, score))
    if ignored:
        logging.getLogger(__name__).warning("%s: left out %d rows flagged 0.", path, ignored)
    _read_sequence_info(found)
    return found


def _read_rows(path: Path) -> list[list[float]]:
    rows: list[list[float]] = []
    lines = ((n, line) for n, line in enumerate(read_lines(path), 1) if line.strip(_BLANK))
    for number, line in lines:
        row = _numbers(line)
        if not rows and 2 * sum(map(math.isfinite, row)) <= len(row):
            continue  # A title or a header.
        width = len(rows[0]) if rows else max(len(row), 6)
        if len(row) != width or not all(map(math.isfinite, row)):
            raise InputError(
                f"{path}, line {number}: expected {width} numbers ({_COLUMNS}, ...),"
                f" but got {line.strip()[:80]!r}."
            )
        if row[0] % 1 or row[1] % 1 or row[4] < 0 or row[5] < 0:
            raise InputError(
                f"{path}, line {number}: expected {_COLUMNS}, with a whole frame and id and no"
                f" negative size, but got {line.strip()[:80]!r}."
            )
        rows.append(row)
    return rows


def _numbers(line: str) -> list[float]:
    """NaN for a cell that is no number."""
    if ";" in line or "\t" in line:
        line = line.replace(",", ".")
    cells = re.split(r" *[,;\t] *| +", line.replace('"', "").strip(_BLANK))
    return [_number(cell) for cell in cells]


def _number(cell: str) -> float:
    try:
        # An id above 2^53 is exact only as an integer.
        return int(cell) if cell.isdigit() and len(cell) < 100 else float(cell)
    except ValueError:
        return math.nan


def _read_sequence_info(found: Detections) -> None:
    folders = found.path.absolute().parents[:2]
    path = next(filter(Path.is_file, (folder / "seqinfo.ini" for folder in folders)), None)
    if path is None:
        return
    pairs = re.findall(r"(?m)^(\w+) *= *(\d+\.?\d*)\s*$", "".join(read_lines(path)).lower())
    info = {key: float(value) for key, value in pairs}
    found.fps = info.get("framerate") or None
    if info.get("imwidth") and info.get("imheight"):
        found.size = picture_size((info["imwidth"], info["imheight"]))
