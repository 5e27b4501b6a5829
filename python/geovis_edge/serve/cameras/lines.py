"""Lines of the tracks format, as they come in MQTT messages."""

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


def parse_frame(line: bytes, skeleton: Skeleton) -> Frame:
    return next(iter(reader.parse_lines([line], skeleton, str(_MESSAGE))))


def _text(line: bytes) -> str:
    try:
        return line.decode().removeprefix("\ufeff")
    except UnicodeDecodeError:
        raise InputError("the message is not UTF-8 text.") from None
