"""A performance as a random camera sees it, with zones as people would draw them."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from benchmarks.fixed_machines.rows import Rows, timeline_of, tracks_of
from benchmarks.recipes.footage.motion_capture import reaching
from benchmarks.recipes.footage.performance import (
    HIPS,
    LABELS,
    LYING,
    NONE,
    RATE,
    RUNNING,
    WALKING,
    Performance,
    fingers,
    with_other_bones,
)
from benchmarks.recipes.trackers import any_tracker
from geovis_edge.data.chunk import Floats
from geovis_edge.data.dataset import Clip
from geovis_edge.data.joints import locate_joints
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.data.zone import Zone
from geovis_edge.evaluation.sampling import Codes
from geovis_edge.simulation.camera import Camera
from geovis_edge.simulation.figure import SKELETON, turned
from geovis_edge.simulation.keyframes import Array
from geovis_edge.simulation.noise import Mask, disturb_joints
from geovis_edge.simulation.occlusion import behind_own_body
from geovis_edge.training.settings import PRESETS

JOINTS = Skeleton(PRESETS["scene"].joints)
SIZE = (1280, 960)


@dataclass(frozen=True)
class Footage:
    """One person in a picture, `RATE` times a second."""

    points: Floats
    """(frames, 14, 2) pixels of `JOINTS`, NaN where unseen."""
    labels: Codes
    targets: Codes
    """(frames,): one of `boxes`, or NONE."""
    boxes: Array
    """(zones, 4) pixels."""
    size: tuple[int, int] = SIZE

    def shows_a_label(self) -> bool:
        return bool((np.isfinite(self.points).any((1, 2)) & (self.labels != NONE)).sum() > 1)

    def clip(self, name: str) -> Clip:
        times, seen = np.arange(len(self.points)) / RATE, np.isfinite(self.points).any((1, 2))
        rows = Rows(times[seen], np.ones(seen.sum(), int), self.points[seen])
        codes = np.where(self.targets == NONE, self.labels, len(LABELS) + self.targets)
        zones = [
            Zone(f"zone{number}", tuple(box))
            for number, box in enumerate(
                (self.boxes / np.tile(self.size, 2)).clip(-0.5, 1.5).tolist()
            )
        ]
        meanings = [*((n, None) for n in LABELS), *(("using", z.name) for z in zones), ("", None)]
        labels = timeline_of(times, [meanings[code] for code in codes.tolist()])
        return Clip(name, name, tracks_of(rows, times, JOINTS, self.size), labels, zones)


def film(performance: Performance, rng: Generator) -> Footage:
    """From desk height to the ceiling. Some zones lie behind the person or before them."""
    joints = performance.joints
    camera = _camera(performance, rng)
    boxes = camera.box_around(performance.surfaces)
    kept = _in_picture(boxes) & (rng.random(len(boxes)) > 0.06)
    targets = np.append(np.where(kept, np.cumsum(kept) - 1, NONE), NONE)[performance.targets]
    decoys = _decoys(joints, camera, rng)

    # No camera can tell a hand that is held out into a decoy from one that works there.
    hands = camera.project(fingers(joints))[:, :, None]
    inside = ((hands > decoys[:, :2]) & (hands < decoys[:, 2:])).all(-1).any(-1)
    busy = reaching(joints) | (performance.targets != NONE)[:, None]
    doubtful = (inside & busy).any(1) & ~np.isin(performance.labels, (WALKING, RUNNING, LYING))
    labels = np.where(doubtful, NONE, performance.labels)

    joints = with_other_bones(joints, rng)
    hidden = behind_own_body(joints, camera.position)
    times = np.arange(len(joints)) / RATE
    pixels = camera.project(joints).astype(np.float32)
    seen = disturb_joints(pixels, times, SKELETON, any_tracker(rng), rng, hidden)
    boxes = np.vstack([redrawn(boxes[kept], 0.7, rng), decoys])
    return Footage(locate_joints(seen, SKELETON, JOINTS.joints), labels, targets, boxes)


def redrawn(boxes: Array, amount: float, rng: Generator) -> Array:
    """(zones, 4), off-centre and of other sizes."""
    half = (boxes[:, 2:] - boxes[:, :2]) / 2
    centre = boxes[:, :2] + half * (1 + amount * rng.normal(0, 0.2, half.shape))
    growth = rng.normal(0.05, 0.2, (len(half), 1)) + rng.normal(0, (0.25, 0.15), half.shape)
    half = half * np.exp(amount * growth)
    return np.hstack([centre - half, centre + half])


def _camera(performance: Performance, rng: Generator) -> Camera:
    down = performance.joints[performance.labels == LYING]
    if len(down) > RATE and rng.random() < 0.35:
        # A level camera on a desk, which they fall towards, and half out of its picture.
        head, feet = down[int(RATE), [0, 15]] * (1, 0, 1)
        towards = turned((head - feet) / np.linalg.norm(head - feet), rng.normal(0, 0.6))
        position = head + towards * rng.uniform(1.3, 3) + (0, rng.uniform(0.7, 1.4), 0)
        aim = feet + rng.normal((0, position[1] - 0.3, 0), (0.3, 0.25, 0.3))
        return Camera(position, aim, rng.uniform(55, 85), SIZE, rng.normal(0, 0.04))
    path = performance.joints[:, HIPS].mean(1) * (1, 0, 1)
    centre = np.median(path, 0)
    spread = np.quantile(np.linalg.norm(path - centre, axis=1), 0.8)
    height = rng.uniform(0.6, 1.8) if rng.random() < 0.5 else rng.uniform(1.8, 4.2)
    distance = max(spread, 0.8) + rng.uniform(1.2, 3.5 if rng.random() < 0.7 else 8)
    position = centre + turned(np.array([0, height, distance]), rng.uniform(-np.pi, np.pi))
    aim = centre + (0, 0.85, 0) + rng.normal(0, (0.15, 0.05, 0.15)) * distance
    return Camera(position, aim, rng.uniform(65, 105), SIZE, rng.normal(0, 0.04))


def _decoys(joints: Array, camera: Camera, rng: Generator) -> Array:
    count = rng.choice((0, 0, 1, 2, 3))
    near = joints[rng.integers(len(joints), size=count), rng.integers(5, 15, count)]
    centres = camera.project(near + rng.normal(0, 0.45, near.shape))
    metre = np.abs(camera.project(near + np.array([0, 0.1, 0])) - camera.project(near)).sum(1) * 10
    half = metre[:, None] * rng.uniform(0.1, 0.4, (count, 2))
    boxes = np.hstack([centres - half, centres + half])
    return boxes[_in_picture(boxes)]


def _in_picture(boxes: Array) -> Mask:
    return np.asarray((np.abs((boxes[:, :2] + boxes[:, 2:]) / SIZE - 1) < 1).all(1))
