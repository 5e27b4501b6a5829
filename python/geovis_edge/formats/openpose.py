"""OpenPose's `--write_json` folder: one file a frame."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from geovis_edge.data.skeleton import LAYOUTS, Skeleton
from geovis_edge.formats.detections import (
    Detection,
    Detections,
    frame_numbers,
    joints_of,
    track_id,
)
from geovis_edge.formats.text import read_json

_MPI15 = Skeleton(("head", *LAYOUTS["scene14"][1:], "torso"))


class _Person(msgspec.Struct):
    pose_keypoints_2d: list[float | None] = []
    pose_keypoints: list[float | None] = []
    """The name before version 1.2."""
    person_id: list[int] | int = -1


class _Document(msgspec.Struct):
    people: list[_Person]


def read_openpose(folder: Path, files: Sequence[Path]) -> Detections:
    """The body joints. Faces and hands are left out."""
    numbers = frame_numbers((file.name for file in files), folder)
    found = Detections(folder, ("body25", "coco18", _MPI15))
    extent = 0.0
    for file in files:
        rows = found.frames[numbers[file.name]] = []
        for person in read_json(file, _Document).people:
            if flat := person.pose_keypoints_2d or person.pose_keypoints:
                ids = person.person_id if isinstance(person.person_id, list) else [person.person_id]
                rows.append(Detection(joints_of(flat, file), track_id(next(iter(ids), None))))
                extent = max(extent, *filter(None, flat[0::3] + flat[1::3]), 0.0)
    found.in_fractions = extent < 2  # --keypoint_scale 3
    return found
