"""COCO's results, as AlphaPose writes them: one entry for each person in each picture."""

from pathlib import Path

import msgspec

from geovis_edge.formats.detections import (
    Detection,
    Detections,
    frame_numbers,
    joints_of,
    packed,
    track_id,
)
from geovis_edge.formats.text import read_json

_LEAST_OF_REGRESSION = 0.05


class _Entry(msgspec.Struct, gc=False):
    image_id: str | int
    keypoints: list[float | None]
    idx: object = None
    track_id: object = None

    def __post_init__(self) -> None:
        self.keypoints = packed(self.keypoints)


def read_alphapose(path: Path) -> Detections:
    """The people, with their ids if AlphaPose tracked them."""
    entries = read_json(path, list[_Entry])
    numbers = frame_numbers((str(entry.image_id) for entry in entries), path)
    # Without tracking, idx is zero or a list of zeros.
    is_tracked = any(track_id(entry.idx) for entry in entries)
    found = Detections(path, ("coco17", "halpe26"), faint_from=_LEAST_OF_REGRESSION)
    for entry in entries:
        joints = joints_of(entry.keypoints, f"{path}, image {entry.image_id}")
        id = track_id(entry.idx if is_tracked else entry.track_id)
        found.add(numbers[str(entry.image_id)], Detection(joints, id))
    return found
