"""Tracks in any format that we know."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from geovis_edge.data.skeleton import Skeleton, SkeletonLike
from geovis_edge.data.tracks import Tracks, picture_size
from geovis_edge.errors import InputError
from geovis_edge.formats.alphapose import read_alphapose
from geovis_edge.formats.atomic import PathLike
from geovis_edge.formats.coco import read_coco
from geovis_edge.formats.cvat import read_cvat
from geovis_edge.formats.detections import Detections
from geovis_edge.formats.mmpose import read_mmpose
from geovis_edge.formats.mot import is_mot, read_mot
from geovis_edge.formats.openpose import read_openpose
from geovis_edge.formats.text import read_start, unknown_format
from geovis_edge.formats.track_table import read_table_folder, read_track_table
from geovis_edge.formats.tracks_jsonl import read_tracks_jsonl
from geovis_edge.formats.ultralytics import CLASSES, read_ultralytics
from geovis_edge.tracking.merging import merge_tracks
from geovis_edge.tracking.missing_ids import with_ids

MAX_FPS = 500
_KNOWN = (
    "our .jsonl; a folder of OpenPose or Ultralytics; AlphaPose, MMPose, COCO or PoseTrack JSON;"
    " a CSV of keypoints or boxes; MOT text; or CVAT XML"
)

T = TypeVar("T")


def read_tracks(
    *paths: PathLike,
    fps: float | None = None,
    size: Sequence[int] | None = None,
    skeleton: SkeletonLike | None = None,
) -> Tracks:
    """Read one clip from our file or another tool's, or from several, such as people and boxes.

    `fps` turns frame numbers into seconds. It, `size` and `skeleton` are needed where no file
    says them, and win where one does. Files without track ids go through the tracker.
    """
    if not paths:
        raise InputError(f"expected a file to read: {_KNOWN}.")
    if fps is not None and not 0 < fps <= MAX_FPS:
        raise InputError(f"--fps must be above 0 and at most {MAX_FPS}, but is {fps}.")
    layout = None if skeleton is None else Skeleton.of(skeleton)
    files = [_read(Path(path), fps is not None, layout) for path in paths]
    numbered = [file for file in files if isinstance(file, Detections) and not file.in_seconds]
    stated_size = _agreed((file.size for file in files), "sizes", paths)
    picture = stated_size if size is None else picture_size(size)
    fps = fps or _agreed((file.fps for file in numbered), "frame rates", paths)
    missing = {"frame rate": "--fps F"} if numbered and fps is None else {}
    if picture is None or missing:
        missing |= {} if picture else {"picture size": "--size WxH"}
        raise InputError(
            f"{numbered[0].path if numbered else paths[0]} does not say its {' or '.join(missing)}."
            f" Give {' and '.join(missing.values())}, or the same arguments in Python."
        )
    return merge_tracks(
        [
            _restated(file, picture, layout)
            if isinstance(file, Tracks)
            else file.to_tracks(fps or math.nan, picture, layout)
            for file in files
        ]
    )


def _read(path: Path, has_fps: bool, skeleton: Skeleton | None) -> Tracks | Detections:
    if path.is_dir():
        return _read_folder(path, skeleton)
    if not path.exists():
        raise InputError(f"there is no file {path}.")
    start = read_start(path, _KNOWN)
    if path.suffix.lower() == ".jsonl":
        return read_tracks_jsonl(path)
    if not start:
        raise InputError(f"{path} is empty. Expected {_KNOWN}.")
    if start.startswith("<"):
        return read_cvat(path)
    if re.match(r"{|\[\s*[]{]", start):
        return _read_json(path, start)
    if re.match(r"\d+( [01](\.\d+)?){4}\s", start):
        raise InputError(f"{path} is in Ultralytics' format, one file a frame. Give their folder.")
    if is_mot(start):
        return read_mot(path)
    if found := read_track_table(path, has_fps, skeleton):
        if not found.frames:
            raise InputError(f"{path} has a header, but no rows.")
        return found
    raise unknown_format(path, _KNOWN)


def _read_json(path: Path, start: str) -> Tracks | Detections:
    keys, is_list = set(re.findall(r'"(\w+)"\s*:', start)), start[0] == "["
    if not is_list and keys & {"images", "annotations", "categories"}:
        return read_coco(path)
    if is_list and ("image_id" in keys or not keys):
        return read_alphapose(path)
    if keys & {"meta_info", "instance_info", "instances"}:
        return read_mmpose(path, is_list)
    if {"skeleton", "size"} <= keys:
        return read_tracks_jsonl(path)
    if {"version", "people"} <= keys:
        raise InputError(f"{path} is in OpenPose's format, one file a frame. Give their folder.")
    raise unknown_format(path, _KNOWN)


def _read_folder(folder: Path, skeleton: Skeleton | None) -> Detections:
    def files(pattern: str) -> list[Path]:
        return sorted(f for f in folder.glob(pattern) if f.name[0] != "." and f.name != CLASSES)

    if found := files("*_keypoints.json"):
        return read_openpose(folder, found)
    if found := files("labels/*.txt") or files("*[0-9]*.txt"):
        return read_ultralytics(found[0].parent, found, skeleton)
    if (found := files("*[0-9]*.csv")) and not files("*.json*"):
        return read_table_folder(folder, found, skeleton)
    if found := files("*.json"):
        return read_openpose(folder, found)
    raise InputError(
        f"{folder}: expected a file for each frame, OpenPose's .json or Ultralytics' .txt or .csv,"
        " but it has none."
    )


def _agreed(values: Iterable[T | None], what: str, paths: Sequence[PathLike]) -> T | None:
    stated = list(dict.fromkeys(value for value in values if value is not None))
    if len(stated) > 1:
        raise InputError(
            f"{', '.join(map(str, paths))} are not of one video: they state the {what} {stated}."
        )
    return stated[0] if stated else None


def _restated(tracks: Tracks, size: tuple[int, int], skeleton: Skeleton | None) -> Tracks:
    if skeleton and len(skeleton) != len(tracks.skeleton):
        raise InputError(f"{tracks.source}: people have {skeleton.mismatch(len(tracks.skeleton))}")
    chunks = partial(with_ids, tracks.chunks, tracks.source)
    return Tracks(skeleton or tracks.skeleton, size, chunks, tracks.source)
