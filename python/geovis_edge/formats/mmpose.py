"""MMPose's predictions for a video, from its inferencer or its demo scripts."""

from pathlib import Path

import msgspec

from geovis_edge.data.skeleton import Skeleton
from geovis_edge.formats.detections import Detection, Detections, packed, track_id
from geovis_edge.formats.text import read_json


class _Instance(msgspec.Struct, gc=False):
    keypoints: list[tuple[float | None, ...]]
    keypoint_scores: list[float | None] = []
    track_id: object = None

    def __post_init__(self) -> None:
        """Give each keypoint its score. The parser adds the place to an error."""
        if not (count := len(self.keypoints)):
            return
        if (widths := set(map(len, self.keypoints))) == {3}:
            raise ValueError(
                "expected the output of a 2D pose model, but these are 3D keypoints, with no image"
                " coordinates"
            )
        scores = self.keypoint_scores or [1.0] * count
        if widths != {2} or len(scores) != count:
            raise ValueError(f"expected {count} keypoints as [x, y], with a score for each")
        joints = [(*point, score) for point, score in zip(self.keypoints, scores, strict=True)]
        self.keypoints, self.keypoint_scores = packed(joints), []


class _Frame(msgspec.Struct, gc=False):
    frame_id: int
    instances: list[_Instance]


class _Meta(msgspec.Struct):
    keypoint_id2name: dict[int, str] = {}


class _Demo(msgspec.Struct):
    instance_info: list[_Frame]
    meta_info: _Meta = msgspec.field(default_factory=_Meta)


def read_mmpose(path: Path, is_bare_list: bool) -> Detections:
    """The people, with the joint names of the file if it has them."""
    demo = _Demo(read_json(path, list[_Frame])) if is_bare_list else read_json(path, _Demo)
    names = [name for _, name in sorted(demo.meta_info.keypoint_id2name.items())]
    found = Detections(path, [Skeleton.of(names)] if names else ["coco17", "halpe26"])
    # The demo scripts count frames from 1, and the inferencer from 0.
    first = 0 if is_bare_list else min([1, *(frame.frame_id for frame in demo.instance_info)])
    for frame in demo.instance_info:
        rows = found.frames.setdefault(frame.frame_id - first, [])
        rows += [
            Detection(person.keypoints, track_id(person.track_id))  # type: ignore[arg-type]
            for person in frame.instances
            if len(person.keypoints)
        ]
    return found
