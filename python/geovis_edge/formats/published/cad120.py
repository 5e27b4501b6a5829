"""CAD-120, as Cornell's text files: `SubjectN_annotations/ACTIVITY/`."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from geovis_edge.data.chunk import Chunk
from geovis_edge.data.dataset import Clip, Dataset
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.data.timeline import Segment, Timeline
from geovis_edge.data.tracks import Tracks
from geovis_edge.errors import InputError
from geovis_edge.formats.published.slots import Slots, chunks_of
from geovis_edge.formats.text import read_lines

_FPS = 30.0
_SIZE = (640, 480)
_MAX_FRAMES = 1_000_000
_FOCAL_LENGTH = 320 / math.tan(1.01447 / 2)  # from the Kinect's field of view in OpenNI
# OpenNI names the sides as in a mirror: its LEFT is what a pose estimator calls right.
_JOINTS = (
    *("head", "neck", "torso", "right_shoulder", "right_elbow", "left_shoulder", "left_elbow"),
    *("right_hip", "right_knee", "left_hip", "left_knee"),
    *("right_hand", "left_hand", "right_foot", "left_foot"),
)
# After the frame number, eleven joints have ten values of orientation before x, y, z, confidence.
_POSITIONS = np.array([*range(11, 155, 14), *range(155, 171, 4)])[:, None] + np.arange(4)
_AFFORDANCE_OF_TARGET = {
    "cleaning": "cleaner",
    "closing": "closeable",
    "drinking": "drinkable",
    "moving": "movable",
    "opening": "openable",
    "placing": "placeable",
    "pouring": "pourable",
    "reaching": "reachable",
}


def read_cad120(listings: Iterable[Path]) -> Dataset:
    """The clips of these `activityLabel.txt` files, grouped by subject."""
    return Dataset([clip for listing in listings for clip in _clips(listing.absolute())])


def _clips(listing: Path) -> Iterator[Clip]:
    folder = listing.parent
    subject = folder.parent.name.split("_")[0].lower()
    labels = list(_rows(folder / "labeling.txt"))
    for where, (video, *cells) in _rows(listing):
        pairs = [cell.split(":") for cell in cells[2:]]
        if not video.isdigit() or not all(len(pair) == 2 and pair[0].isdigit() for pair in pairs):
            raise InputError(f"{where}: expected video, activity, subject, 1:NAME, 2:NAME, ...")
        names = dict(sorted((int(number), name) for number, name in pairs))
        ids = list(_numbered(names.values()))
        rows = [(where, row[1:]) for where, row in labels if row[0] == video]
        name = f"{subject}-{folder.name}-{video}"
        tracks = Tracks(Skeleton(_JOINTS), _SIZE, partial(_chunks, folder, video, names), name)
        yield Clip(name, subject, tracks, Timeline(_segments(rows, ids)))


def _numbered(names: Iterable[str]) -> Iterator[str]:
    counts: Counter[str] = Counter()
    for name in names:
        counts[name] += 1
        yield f"{name}{counts[name]}"


def _segments(rows: Iterable[tuple[str, list[str]]], ids: Sequence[str]) -> Iterator[Segment]:
    """Frames count from 1, and a row includes its last one."""
    spans = []
    for where, row in rows:
        if len(row) < 3 or not (row[0].isdigit() and row[1].isdigit()):
            raise InputError(f"{where}: expected video, first frame, last frame, sub-activity, ...")
        spans.append((int(row[0]) - 1, int(row[1]), row[2], dict(zip(ids, row[3:], strict=False))))
    spans.sort(key=lambda span: span[0])
    for index, (first, stop, label, affordances) in enumerate(spans, 1):
        # Where rows overlap, the later one wins, as in the GeoVis-GNN authors' loader.
        start, end = first / _FPS, min([stop, *(s[0] for s in spans[index : index + 1])]) / _FPS
        if end <= start:
            continue
        active = [
            id for id, name in affordances.items() if name == _AFFORDANCE_OF_TARGET.get(label)
        ]
        target = active[0] if len(active) == 1 else None
        yield Segment("person", 1, start, end, "idle" if label == "null" else label, target)
        yield from (Segment("object", id, start, end, name) for id, name in affordances.items())


def _chunks(folder: Path, video: str, names: Mapping[int, str]) -> Iterator[Chunk]:
    skeleton = _by_frame(folder / f"{video}.txt", _POSITIONS.max() + 1)
    x, y, z, confidence = np.moveaxis(skeleton[:, None, _POSITIONS], -1, 0)
    scale = _FOCAL_LENGTH / np.where(z > 0, z, np.nan)
    joints = np.stack([_SIZE[0] / 2 + x * scale, _SIZE[1] / 2 - y * scale, confidence], axis=-1)
    boxes = np.zeros((len(joints), len(names), 4))
    for slot, number in enumerate(names):
        corners = _by_frame(folder / f"{video}_obj{number}.txt", 6)[: len(joints), 2:]
        boxes[: len(corners), slot] = corners
    objects = Slots(list(_numbered(names.values())), boxes, list(names.values()))
    return chunks_of(Slots([1], joints.round(2)), objects, _FPS)


def _by_frame(path: Path, width: int) -> NDArray[np.float64]:
    """Row i is frame i + 1, and zeros if the file skips it."""
    rows = {}
    for where, cells in _rows(path):
        try:
            row = np.array(cells[:width], np.float64)
        except ValueError:
            row = np.empty(0)
        if len(row) < width or not 1 <= row[0] <= _MAX_FRAMES:
            raise InputError(f"{where}: expected a frame number and {width - 1} more numbers.")
        rows[int(row[0]) - 1] = row
    table = np.zeros((max(rows, default=-1) + 1, width))
    for frame, row in rows.items():
        table[frame] = row
    return table


def _rows(path: Path) -> Iterator[tuple[str, list[str]]]:
    for number, line in enumerate(read_lines(path), 1):
        if (text := line.strip(", \r\n")) not in ("", "END"):
            yield f"{path}, line {number}", [cell.strip() for cell in text.split(",")]
