"""MPHOI-72, MPHOI-120 and Bimanual Actions, as the authors of GeoVis-GNN publish them.

Each has a JSON file with a class for each person and frame, and a folder of derived features.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from geovis_edge.data.chunk import Chunk
from geovis_edge.data.dataset import Clip, Dataset, Split
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.data.timeline import Segment, Timeline
from geovis_edge.data.tracks import Tracks
from geovis_edge.errors import InputError, needs_extra
from geovis_edge.formats.published.slots import Slots, chunks_of
from geovis_edge.formats.text import read_json

_FPS = 30.0
_SIDES = ("left", "right")
_ARM = ("clavicle", "shoulder", "elbow", "wrist", "hand", "hand_tip", "thumb")
_AZURE_KINECT = (
    *("mid_hip", "torso", "chest", "neck"),
    *(f"{side}_{joint}" for side in _SIDES for joint in _ARM),
    *(f"{side}_{joint}" for side in _SIDES for joint in ("hip", "knee", "ankle", "foot")),
    *("head", "nose", "left_eye", "left_ear", "right_eye", "right_ear"),
)
_FINGERS = ("thumb", "index", "middle", "ring", "pinky")
_HAND = ("wrist", *(f"{finger}_{joint}" for finger in _FINGERS for joint in (1, 2, 3, "tip")))


class _Arrays(NamedTuple):
    """Each is (frames, people or objects, ...)."""

    joints: NDArray[Any]
    boxes: NDArray[Any]
    person_appearance: NDArray[Any] | None
    object_appearance: NDArray[Any] | None


@dataclass(frozen=True)
class _Layout:
    people: tuple[str, ...]
    joints: tuple[str, ...]
    size: tuple[int, int]
    load: Callable[[Path, str, Sequence[str]], _Arrays]
    test_groups: tuple[str, ...] = ()
    """A digit stands for a person. Without these, each group is left out in turn."""


def _load_zarr(poses: str, boxes: str, folder: Path, video: str, people: Sequence[str]) -> _Arrays:
    with needs_extra("datasets"):
        import zarr

    def read(store: str, key: str) -> NDArray[Any]:
        return np.asarray(zarr.open_array(str(folder / store / video / key), mode="r")[...])

    def of_people(store: str) -> NDArray[Any]:
        return np.stack([read(store, person) for person in people], axis=1)

    looks = "faster_rcnn.zarr"
    has_looks = (folder / looks).exists()
    return _Arrays(
        of_people(poses),
        read(boxes, "objects"),
        of_people(looks) if has_looks else None,
        read(looks, "objects") if has_looks else None,
    )


def _load_npy(folder: Path, video: str, _: Sequence[str]) -> _Arrays:
    joints = np.load(folder / "human_joints" / f"{video}.npy")
    corners = np.load(folder / "object_keypoints" / "bbox_corner" / f"{video}.npy")
    boxes, looks = corners.reshape(len(corners), -1, 4), folder / "visual_features"
    if not looks.exists():
        return _Arrays(joints, boxes, None, None)
    with np.load(looks / "objects" / f"{video}.npz") as objects:
        people = np.load(looks / "humans" / f"{video}.npy")
        return _Arrays(joints, boxes, people, objects["visual_feature"])


_LAYOUTS = (
    _Layout(
        ("Human1", "Human2"),
        _AZURE_KINECT,
        (3840, 2160),
        partial(_load_zarr, "human_pose.zarr", "object_bounding_boxes.zarr"),
        ("Subject45", "Subject25", "Subject14"),
    ),
    _Layout(
        ("Human1", "Human2", "Human3"),
        _AZURE_KINECT,
        (1920, 1080),
        _load_npy,
        ("Subject123", "Subject234", "Subject456", "Subject567"),
    ),
    _Layout(
        ("left_hand", "right_hand"),
        _HAND,
        (640, 480),
        partial(_load_zarr, "hands_pose.zarr", "bounding_boxes.zarr"),
    ),
)


def read_derived_features(labels: Path) -> Dataset:
    """The clips that a `*_ground_truth_labels.json` lists. The people in it tell the dataset."""
    videos = read_json(labels, dict[str, dict[str, list[int]]])
    people = {tuple(sorted(classes)) for classes in videos.values()}
    layout = next((layout for layout in _LAYOUTS if people == {layout.people}), None)
    if layout is None:
        known = " or ".join(str(list(layout.people)) for layout in _LAYOUTS)
        raise InputError(f"{labels}: expected labels for {known}, but got {sorted(people)}.")
    features = next(labels.parent.glob("*derived_features"), None)
    if features is None:
        raise InputError(f"{labels.parent} has no folder *_derived_features.")
    names = _optional(labels.parent, "action_id_to_action_name.json", dict[int, str])
    rates = _optional(labels.parent, "video_id_to_video_fps.json", dict[str, float])
    clips = []
    for video, classes in videos.items():
        if not re.fullmatch(r"\w+-\w[\w. -]*", video):
            raise InputError(f'{labels}: expected a name like Subject12-task-take, not "{video}".')
        fps = rates.get(video, 0.0) if rates or layout.joints == _HAND else _FPS
        if not fps > 0:
            raise InputError(
                f"{labels.parent}: no *_video_id_to_video_fps.json has {video}'s rate."
            )
        chunks = partial(_chunks, layout, features, video, fps)
        tracks = Tracks(Skeleton(layout.joints), layout.size, chunks, video)
        timeline = Timeline(_segments(classes, names, fps))
        clips.append(Clip(video, video.split("-")[0], tracks, timeline))
    return Dataset(clips, [_split(group, clips) for group in layout.test_groups])


def _optional(folder: Path, ending: str, shape: type[dict[Any, Any]]) -> dict[Any, Any]:
    path = next(folder.glob(f"[!.]*{ending}"), None)
    return {} if path is None else read_json(path, shape)


def _segments(
    classes: Mapping[str, Sequence[int]], names: Mapping[int, str], fps: float
) -> Iterator[Segment]:
    for person, numbers in classes.items():
        stop = 0
        for number, run in groupby(numbers):
            start, stop = stop, stop + len(list(run))
            if number >= 0:
                label = names.get(number, str(number))
                yield Segment("person", person, start / fps, stop / fps, label)


def _split(group: str, clips: Sequence[Clip]) -> Split:
    """Test on one group, and train on no clip with any of its people."""
    people = set(filter(str.isdigit, group))
    train = frozenset(clip.name for clip in clips if people.isdisjoint(clip.group))
    return Split(group, train, frozenset(clip.name for clip in clips if clip.group == group))


def _fits(shape: Sequence[int], expected: Sequence[int | None]) -> bool:
    pairs = zip(shape, expected, strict=False)
    return len(shape) == len(expected) and all(want in (None, size) for size, want in pairs)


def _chunks(layout: _Layout, folder: Path, video: str, fps: float) -> Iterator[Chunk]:
    try:
        joints, boxes, person_looks, object_looks = layout.load(folder, video, layout.people)
    except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
        raise InputError(f"{folder}: cannot read the arrays of {video}: {error}") from error
    frames, people = len(joints), len(layout.people)
    for what, array, shape in (
        ("joints", joints, (frames, people, len(layout.joints), 2)),
        ("boxes", boxes, (frames, None, 4)),
        ("people's features", person_looks, (frames, people, None)),
        ("objects' features", object_looks, (frames, None, None)),
    ):
        if array is not None and not _fits(array.shape, shape):
            raise InputError(
                f"{folder}: the {what} of {video} need shape {shape}, not {array.shape}."
            )
    if object_looks is not None:  # Either array may be padded with empty slots.
        count = min(boxes.shape[1], object_looks.shape[1])
        padded = np.full((*boxes.shape[:2], object_looks.shape[2]), np.nan, np.float32)
        padded[:, :count] = object_looks[:, :count]
        object_looks = padded
    keypoints = np.concatenate([joints, np.ones((*joints.shape[:3], 1))], axis=3)
    ids = [f"object{slot + 1}" for slot in range(boxes.shape[1])]
    return chunks_of(
        Slots(layout.people, keypoints, None, person_looks),
        Slots(ids, boxes, None, object_looks),
        fps,
    )
