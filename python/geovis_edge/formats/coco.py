"""COCO's annotation JSON for the frames of one video, which PoseTrack 2018 and 2021 use too."""

from pathlib import Path

import msgspec
import numpy as np

from geovis_edge.data.detectors import is_person
from geovis_edge.errors import InputError
from geovis_edge.formats.detections import (
    Detection,
    Detections,
    frame_numbers,
    joints_of,
    packed,
    track_id,
)
from geovis_edge.formats.joint_names import skeleton_named
from geovis_edge.formats.text import read_json


class _Image(msgspec.Struct, gc=False):
    id: int | str
    file_name: str
    width: int = 0
    height: int = 0
    is_labeled: bool = True


class _Attributes(msgspec.Struct, gc=False):
    track_id: object = None


class _Annotation(msgspec.Struct, gc=False):
    image_id: int | str
    category_id: int | str = 1
    keypoints: list[float | None] = []
    scores: list[float] = []
    """Of each joint, in PoseTrack's results."""
    bbox: list[float] = []
    score: float = 1.0
    iscrowd: bool = False
    track_id: object = None
    attributes: _Attributes = msgspec.field(default_factory=_Attributes)
    """Where CVAT keeps the id."""

    def __post_init__(self) -> None:
        self.keypoints = packed(self.keypoints)


class _Category(msgspec.Struct):
    id: int | str
    name: str = ""
    keypoints: list[str] = []


class _Document(msgspec.Struct):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category] = []


def read_coco(path: Path) -> Detections:
    """The people, and the boxes of everything else. Pictures' names give the frame numbers."""
    document = read_json(path, _Document)
    sizes = {(image.width, image.height) for image in document.images} - {(0, 0)}
    if len(sizes) > 1:
        raise InputError(f"{path} is not of one video: its pictures have {len(sizes)} sizes.")
    numbers = frame_numbers((image.file_name for image in document.images), path)
    frames = {image.id: numbers[image.file_name] for image in document.images}
    found = Detections(path, size=next(iter(sizes), None))
    found.frames = {frames[image.id]: [] for image in document.images if image.is_labeled}
    posed = [category for category in document.categories if category.keypoints]
    names = min(posed, key=lambda category: not is_person(category.name)).keypoints if posed else []
    if skeleton := skeleton_named(names):
        found.layouts = [skeleton]
    categories = {category.id: category for category in document.categories}
    for entry in document.annotations:
        where = f"{path}, image {entry.image_id}"
        if entry.image_id not in frames:
            raise InputError(f'{where}: it has an annotation, but is not among the "images".')
        id = track_id(entry.attributes.track_id if entry.track_id is None else entry.track_id)
        category = categories.get(entry.category_id, _Category(entry.category_id, "", names))
        if len(entry.keypoints) and category.keypoints == names:
            joints = joints_of(entry.keypoints, where)
            if len(entry.scores) == len(joints):
                joints[:, 2] = entry.scores
            if np.nan_to_num(joints[:, :2]).any():
                found.add(frames[entry.image_id], Detection(joints, id))
        elif len(entry.bbox) == 4 and not entry.iscrowd:
            left, top, width, height = entry.bbox
            box = (left, top, left + width, top + height)
            name = category.name or str(category.id)
            found.add(frames[entry.image_id], Detection(box, id, name, entry.score))
    return found
