"""When each row of a table was seen: by its time, its date and time, or its frame number."""

import re
from datetime import datetime
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from geovis_edge._engine import TIME_TOLERANCE
from geovis_edge.errors import InputError
from geovis_edge.formats.columns import Columns
from geovis_edge.formats.detections import frame_numbers

Moments = NDArray[np.float64]

_UNITS = {
    1.0: "s|secs?|seconds",
    1e3: "ms|msecs?|millis|milliseconds",
    1e6: "us|\u03bcs|usecs?|micros|microseconds",
    1e9: "ns|nanos|nanoseconds",
}
_TIME = re.compile(
    "(?:(?:frame|video|unix|elapsed)?(?:time|timestamp)|datetime|date|elapsed|ts?)(?:in|utc)?"
    f"(?P<unit>{'|'.join(_UNITS.values())})?|(?P<alone>seconds|milliseconds|ms)"
)
FRAME = re.compile(r"frame(id|index|idx|no|nr|num|number|count)?")
_PICTURE = re.compile(r"(image|img|file|frame)(id|name|path)?")
CLOCKS = re.compile(f"{_TIME.pattern}|{FRAME.pattern}|{_PICTURE.pattern}")
_DATE_AND_TIME = re.compile(
    r"(?:(?P<date>\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})[T _,]+(?=\d+:\d+:))?"
    r"(?:(?P<hours>\d\d?):)?(?P<minutes>\d\d?):(?P<seconds>\d\d?(?:[.,]\d+)?)"
    r" *(?P<half>[AP]M)? *(?P<zone>Z|UTC|[-+]\d\d:?\d\d)?"
)
_DAY = 86400
_LONGEST_STEP = 3.0  # Seconds, after which a stream has forgotten a person.
_LEAST_TO_JUDGE = 5


def read_clock(columns: Columns, has_fps: bool) -> tuple[Moments, bool] | None:
    """Each row's time, or else its frame number, and whether it is a time. None without either."""
    frames = _frames(columns)
    clocks = sorted(filter(_TIME.fullmatch, columns.texts), key=lambda key: key == "date")
    if clocks and not (clocks == ["date"] and ":" not in columns.texts["date"][0]):
        try:
            times = _seconds(columns, clocks[0])
            return times if frames is None else _by_frame(times, frames, columns), True
        except InputError:
            if frames is None or not has_fps:
                raise
    return None if frames is None else (frames, False)


def _by_frame(times: Moments, frames: Moments, columns: Columns) -> Moments:
    """The time of each frame's first row, since scripts read the clock anew for every row."""
    _, firsts, owners = np.unique(frames, return_index=True, return_inverse=True)
    if len(np.unique(times[firsts])) < len(firsts):
        raise InputError(
            f"{columns.table.path}: several frames have the same time. Give --fps, to go by the"
            " frame numbers."
        )
    return times[firsts][owners]


def _frames(columns: Columns) -> Moments | None:
    key = columns.find(FRAME) or columns.find(_PICTURE)
    if not key:
        return None
    cells = columns.texts[key]
    if re.search(r"\.(jpe?g|png|bmp|tiff?|webp)$", cells[0].strip(), re.IGNORECASE):
        numbers = frame_numbers(dict.fromkeys(cells), columns.table.path)
        return np.array([numbers[cell] for cell in cells], np.float64)
    return _filled(columns, key) if FRAME.fullmatch(key) or key == "imageid" else None


def _filled(columns: Columns, key: str) -> Moments:
    values = np.array(columns.floats(key))
    for row in np.flatnonzero(~np.isfinite(values)).tolist():
        raise columns.error(row, f'"{key}" must be a number, but is "{columns.texts[key][row]}".')
    return values


def _seconds(columns: Columns, key: str) -> Moments:
    if ":" in columns.texts[key][0]:
        return _from_text(columns, key)
    values, table = _filled(columns, key), columns.table
    title = table.titles[table.columns[key]]
    match = _TIME.fullmatch(key)
    unit = match and (match["unit"] or match["alone"])
    if unit or re.search(r"[(\[]s", title, re.IGNORECASE):
        return values / next(n for n, names in _UNITS.items() if re.fullmatch(names, unit or "s"))
    # A Unix time of this century tells its unit by its size.
    if scale := next((n for n in _UNITS if 1e9 < values[0] / n < 4e9), None):
        return values / scale
    steps = np.diff(np.unique(values))
    if len(steps) >= _LEAST_TO_JUDGE:
        step = float(np.median(steps))
        if step < TIME_TOLERANCE:
            raise InputError(
                f'{table.path}: "{title}" rises by {step:.2g} from frame to frame, which looks like'
                " a spreadsheet's days, not seconds. Save it as dates and times."
            )
        if step > _LONGEST_STEP or (step == 1 and not (values % 1).any()):
            likely, name = ("frame numbers", "frame") if step == 1 else ("milliseconds", "time_ms")
            raise InputError(
                f'{table.path}: "{title}" rises by {step:g} from frame to frame, which looks like'
                f' {likely}, not seconds. Name the column "{name}", or else "time_s".'
            )
    return values


def _from_text(columns: Columns, key: str) -> Moments:
    """Unix times from dates, which are local unless they say otherwise. Else time of day."""
    cells = columns.texts[key]
    if key != "date" and "date" in columns.texts and re.match(r"\s*\d+:", cells[0]):
        cells = [f"{day} {time}" for day, time in zip(columns.texts["date"], cells, strict=True)]
    times = np.zeros(len(cells))
    for row, cell in enumerate(cells):
        try:
            times[row] = _parse_time(cell.strip())
        except ValueError:
            raise columns.error(
                row, f'"{key}" must be like 2026-12-31 23:59:58.5, or 23:59:58.5, but is "{cell}".'
            ) from None
    if times.max() < _DAY:  # A time of day starts again at midnight.
        times += _DAY * np.cumsum(np.diff(times, prepend=times[0]) < -_DAY / 2)
    return times


@lru_cache(maxsize=1)  # The rows of one frame follow each other.
def _parse_time(text: str) -> float:
    match = _DATE_AND_TIME.fullmatch(text)
    if not match:
        raise ValueError(text)
    hours, minutes = int(match["hours"] or 0), int(match["minutes"])
    if match["half"]:
        hours = hours % 12 + 12 * (match["half"] == "PM")
    seconds = float(match["seconds"].replace(",", "."))
    if not match["date"]:
        return 3600 * hours + 60 * minutes + seconds
    zone = match["zone"] and datetime.strptime(match["zone"].replace("UTC", "Z"), "%z").tzinfo
    return datetime(*_day(match["date"]), hours, minutes, tzinfo=zone or None).timestamp() + seconds


def _day(text: str) -> tuple[int, int, int]:
    """Year, month and day. Refuses 01/02/2026, which countries read in two ways."""
    first, second, third = map(int, re.split("[-/.]", text))
    if first > 31:
        return first, second, third
    if "." in text or first > 12 or first == second:
        return third, second, first
    if second > 12:
        return third, first, second
    raise ValueError(text)
