"""What another tool's file says, and the one way from there to tracks."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geovis_edge._engine import LEAST_CONFIDENCE, FrameChecker
from geovis_edge.data.chunk import Chunk, Floats, Sightings
from geovis_edge.data.detectors import is_person
from geovis_edge.data.frame import Id
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.data.tracks import FRAMES_PER_CHUNK, Tracks
from geovis_edge.errors import InputError
from geovis_edge.formats.confidences import scaled_confidences
from geovis_edge.formats.text import read_lines
from geovis_edge.tracking.missing_ids import IdGiver

USUAL_LAYOUTS = ("coco17", "coco18", "body25", "halpe26", "mediapipe33")
_BODY_OF_WHOLE_BODY = {133: "coco17", 136: "halpe26"}


class Detection(NamedTuple):
    """A skeleton (joints, 3) or a box (4,)."""

    values: NDArray[Any] | tuple[float, ...]
    id: Id | None = None
    name: str | None = None
    score: float = 1.0

    @property
    def is_skeleton(self) -> bool:
        return isinstance(self.values, np.ndarray) and self.values.ndim == 2


@dataclass
class Detections:
    """The people and boxes of one file. What the file does not say is None."""

    path: Path
    layouts: Sequence[str | Skeleton] = USUAL_LAYOUTS
    """The skeletons that the tool writes, which their joint counts tell apart."""
    frames: dict[float, list[Detection]] = field(default_factory=dict)
    """By frame number, counted from 0; by time if `in_seconds`."""
    fps: float | None = None
    size: tuple[int, int] | None = None
    in_seconds: bool = False
    in_fractions: bool = False
    faint_from: float | None = None
    """If some of the tool's models score low throughout: the least score that those accept."""
    places_hidden_joints: bool = False
    """A low score means "hidden", and the place is still good if it lies in the picture."""

    def add(self, frame: float, detection: Detection) -> None:
        self.frames.setdefault(frame, []).append(detection)

    def to_tracks(self, fps: float, size: tuple[int, int], skeleton: Skeleton | None) -> Tracks:
        """Give times, pixels, confidences from 0 to 1, and ids if the file has none."""
        numbers = sorted(self.frames)
        times = np.array(numbers, np.float64) / (1 if self.in_seconds else fps)
        frames = [self.frames[number] for number in numbers]
        people = [[row for row in rows if row.is_skeleton] for rows in frames]
        has_people = any(people)
        objects = [
            [r for r in rows if not (r.is_skeleton or (has_people and is_person(r.name)))]
            for rows in frames
        ]
        layout = self._skeleton({len(r.values) for rows in people for r in rows}, skeleton)
        joints = self._joints([row.values for rows in people for row in rows], size, len(layout))
        boxes = np.array([r.values for rows in objects for r in rows], np.float32).reshape(-1, 4)
        boxes *= size * 2 if self.in_fractions else 1
        chunks = [
            Chunk(*parts)
            for parts in zip(
                np.split(times, range(FRAMES_PER_CHUNK, len(times), FRAMES_PER_CHUNK)),
                self._sightings(people, joints, times),
                self._sightings(objects, boxes, times),
                strict=False,
            )
        ]
        checker = FrameChecker(layout, *size)
        for chunk in chunks:
            checker.check_chunk(chunk, str(self.path))
        return Tracks(layout, size, lambda: chunks, str(self.path))

    def _skeleton(self, counts: set[int], given: Skeleton | None) -> Skeleton:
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
            f"{self.path} does not name its {count} joints. Give their layout, or their names in"
            " order, with --skeleton (skeleton= in Python)."
        )

    def _joints(self, rows: Sequence[Any], size: tuple[int, int], count: int) -> Floats:
        joints = np.array([row[:count] for row in rows], np.float32).reshape(-1, count, 3)
        places, scores = joints[..., :2], joints[..., 2]
        places *= size if self.in_fractions else 1
        scores[:] = scaled_confidences(joints, self.faint_from, self.path)
        if self.places_hidden_joints:
            placed = ((places > 0) & (places < size)).all(axis=2) & (scores > 0)
            scores[placed] = np.maximum(scores[placed], LEAST_CONFIDENCE)
        return joints

    def _sightings(
        self, frames: Sequence[Sequence[Detection]], values: Floats, times: NDArray[np.float64]
    ) -> Iterable[Sightings]:
        """The people or the objects of each chunk."""
        has_ids = any(row.id is not None for rows in frames for row in rows)
        giver = None if has_ids or not len(values) else IdGiver(str(self.path))
        for first in range(0, len(frames), FRAMES_PER_CHUNK):
            part = slice(first, first + FRAMES_PER_CHUNK)
            rows = [row for rows in frames[part] for row in rows]
            ids, names = [row.id for row in rows], [row.name for row in rows]
            found = Sightings.of(map(len, frames[part]), ids, values[: len(rows)], names)
            values = values[len(rows) :]
            yield giver.give(times[part], found, [row.score for row in rows]) if giver else found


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
    if isinstance(value, float):
        # DeepStream's 2^64 - 1, rounded by a float or a spreadsheet.
        value = int(value) if value.is_integer() and abs(value / 2**64 - 1) > 1e-5 else None
    return value if isinstance(value, int | str) and value not in (-1, 2**64 - 1, "") else None


def class_names(folder: Path, file: str, first: int) -> dict[int, str]:
    """The names in a file that has one a line, by class number; none if it is not there."""
    path = folder / file
    return dict(enumerate(map(str.strip, read_lines(path)), first)) if path.is_file() else {}


def frame_numbers(names: Iterable[str], where: Path) -> Mapping[str, int]:
    """The last number in each picture's name."""
    owners: dict[int, str] = {}
    for name in names:
        # Roboflow adds .rf. and a hash.
        digits = re.findall(r"[0-9]+", re.sub(r"(\.rf\.\w+)?\.[A-Za-z]\w*$", "", name))
        if not digits or len(digits[-1]) > 15:
            raise InputError(f'{where}: expected a frame number in the name "{name}".')
        if (other := owners.setdefault(int(digits[-1]), name)) != name:
            raise InputError(
                f'{where}: "{other}" and "{name}" have the same frame number.'
                " Keep each video's results apart."
            )
    return {name: number for number, name in owners.items()}
