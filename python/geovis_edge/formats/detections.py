"""What another tool's file says, and the way from there to tracks."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from geovis_edge._engine import MOST_IN_FRAME
from geovis_edge.data.chunk import Floats
from geovis_edge.data.frame import Frame, Id
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.data.tracks import Tracks
from geovis_edge.errors import InputError
from geovis_edge.tracking.tracker import Tracker, track_skeletons

_BODY_OF_WHOLE_BODY = {133: "coco17", 136: "halpe26"}


class Detection(NamedTuple):
    """A skeleton (joints, 3) or a box (4,)."""

    values: ArrayLike
    id: Id | None = None
    name: str | None = None
    score: float = 1.0


@dataclass
class Detections:
    """The people or the boxes of one file. What the file does not say is None."""

    path: Path
    are_people: bool
    frames: dict[float, list[Detection]] = field(default_factory=dict)
    """By frame number, counted from 0; by time if `in_seconds`."""
    layouts: Sequence[str | Skeleton] = ()
    """The skeletons that the tool writes, which their joint counts tell apart."""
    fps: float | None = None
    size: tuple[int, int] | None = None
    in_seconds: bool = False
    in_fractions: bool = False

    def add(self, frame: float, detection: Detection) -> None:
        self.frames.setdefault(frame, []).append(detection)

    def to_tracks(self, fps: float, size: tuple[int, int], skeleton: Skeleton | None) -> Tracks:
        """Give times and pixels, and ids if the file has none."""
        layout = self._skeleton(skeleton)
        return Tracks.from_frames(self._frames(fps, size, layout), layout, size, str(self.path))

    def _rows(self) -> Iterator[Detection]:
        return (row for rows in self.frames.values() for row in rows)

    def _skeleton(self, given: Skeleton | None) -> Skeleton:
        counts = {np.shape(row.values)[0] for row in self._rows()} if self.are_people else set()
        if len(counts) > 1:
            raise InputError(
                f"{self.path}: people need one joint count, but have {sorted(counts)}."
            )
        if not counts:
            return given or Skeleton.of("coco17")
        count = counts.pop()
        body = [Skeleton.of(_BODY_OF_WHOLE_BODY[count])] if count in _BODY_OF_WHOLE_BODY else []
        if given and len(given) != count and given not in body:
            raise InputError(f"{self.path}: people have {given.mismatch(count)}")
        fitting = [known for known in map(Skeleton.of, self.layouts) if len(known) == count]
        if chosen := given or next(iter(body + fitting), None):
            return chosen
        raise InputError(
            f"{self.path} does not name its {count} joints. Give their names in order with"
            " --skeleton (skeleton= in Python)."
        )

    def _frames(self, fps: float, size: tuple[int, int], skeleton: Skeleton) -> Iterator[Frame]:
        has_ids = any(row.id is not None for row in self._rows())
        tracker = Tracker() if not has_ids and any(self.frames.values()) else None
        for number, rows in sorted(self.frames.items()):
            time = number if self.in_seconds else number / fps
            if len(rows) > MOST_IN_FRAME:  # The tracker's cost grows with the square.
                raise InputError(
                    f"{self.path}, at {time} s: {len(rows)} detections in one frame pass the"
                    f" limit of {MOST_IN_FRAME}."
                )
            values = np.array([row.values for row in rows], np.float32)
            ids: Sequence[Id | None] = [row.id for row in rows]
            if not rows:
                yield Frame(time)
            elif self.are_people:
                joints = values[:, : len(skeleton)]
                joints[..., :2] *= size if self.in_fractions else 1
                yield Frame(
                    time, joints, track_skeletons(tracker, time, joints) if tracker else ids
                )
            else:
                names = [row.name for row in rows]
                if tracker:
                    ids = tracker.update(time, values, [row.score for row in rows], names)
                yield Frame(time, boxes=values, object_ids=ids, object_names=names)


def joints_of(flat: Sequence[float | None], where: object) -> Floats:
    """Fold `x, y, confidence, x, y, ...`."""
    if len(flat) % 3:
        raise InputError(f"{where}: keypoints come as x, y, confidence, but there are {len(flat)}.")
    return np.asarray(flat, np.float32).reshape(-1, 3)


def packed(numbers: Sequence[object]) -> Any:
    """Call it as each entry is parsed: Python's own floats take eight times the memory."""
    return np.array(numbers, np.float32)


def track_id(value: Any) -> Id | None:
    """A tool's id; None for -1, and for anything else that tools write in place of one."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, int | str) and value != -1 else None


def frame_numbers(names: Iterable[str], where: Path) -> Mapping[str, int]:
    """The last number in each picture's name."""
    owners: dict[int, str] = {}
    for name in names:
        digits = re.findall(r"[0-9]+", re.sub(r"\.[A-Za-z]\w*$", "", name))
        if not digits or len(digits[-1]) > 15:
            raise InputError(f'{where}: expected a frame number in the name "{name}".')
        if (other := owners.setdefault(int(digits[-1]), name)) != name:
            raise InputError(
                f'{where}: "{other}" and "{name}" have the same frame number.'
                " Keep each video's results apart."
            )
    return {name: number for number, name in owners.items()}
