"""Lines of the tracks format, as they come in MQTT messages."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from geovis_edge.data.frame import Frame
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.data.tracks import picture_size
from geovis_edge.errors import InputError
from geovis_edge.formats.text import parse_json
from geovis_edge.formats.tracks_jsonl import reader

LARGEST_MESSAGE = 1 << 20
_MESSAGE = Path("the message")
_ARRAYS = ("keypoints", "boxes", "person_appearance", "object_appearance")
_LISTS = ("person_ids", "object_ids", "object_names")


class View(NamedTuple):
    """What a header says about a camera."""

    skeleton: Skeleton
    size: tuple[int, int]


def is_header(line: bytes) -> bool:
    return b'"skeleton"' in line and b'"time"' not in line


def parse_header(line: bytes) -> View:
    header = parse_json(_text(line), reader.Header, _MESSAGE)
    skeleton = Skeleton.of(header.skeleton)
    if not "".join(skeleton.joints).isprintable():
        raise InputError(f"joint names must be printable, but got {list(skeleton.joints)}.")
    return View(skeleton, picture_size(header.size))


def parse_frames(lines: Sequence[bytes], skeleton: Skeleton) -> list[Frame | InputError]:
    """Each line's frame or fault. Lines cost far less together, so a fault is found by halving."""
    try:
        frames = list(reader.parse_lines(lines, skeleton, str(_MESSAGE)))
    except InputError as error:
        if len(lines) == 1:
            return [error]
        half = len(lines) // 2
        return parse_frames(lines[:half], skeleton) + parse_frames(lines[half:], skeleton)
    for frame in frames:
        # A frame that a replay keeps must not keep the other cameras' rows with it.
        for name in _ARRAYS:
            if (rows := getattr(frame, name)) is not None:
                setattr(frame, name, rows.copy())
        # Lists would be walked by each full garbage collection, which stops all cameras.
        for name in _LISTS:
            if (rows := getattr(frame, name)) is not None:
                setattr(frame, name, tuple(rows))
    return [*frames]


def _text(line: bytes) -> str:
    try:
        return line.decode().removeprefix("\ufeff")
    except UnicodeDecodeError:
        raise InputError("the message is not UTF-8 text.") from None
