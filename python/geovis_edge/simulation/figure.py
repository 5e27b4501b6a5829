"""A jointed figure with COCO-17's joints.

A body's own axes are x to its left, y up and z ahead, from the floor between its feet.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from geovis_edge.data.skeleton import Skeleton
from geovis_edge.simulation.keyframes import Array

SKELETON = Skeleton.of("coco17")
LEFT, RIGHT = 0, 1
SIDES = np.array([1.0, -1.0])
"""The sign of x for the left and the right limb."""

_ANKLE_HEIGHT = 0.08
# Nose, eyes and ears from the pivot of the skull, for a person of 1.7 m.
FACE = np.array(
    [
        [0, 0.05, 0.11],
        [0.033, 0.085, 0.085],
        [-0.033, 0.085, 0.085],
        [0.075, 0.065, 0],
        [-0.075, 0.065, 0],
    ]
)


@dataclass(frozen=True)
class Build:
    """A body's lengths in metres. A limb's two bones are equally long."""

    height: float = 1.72
    torso: float = 0.51
    shoulder_width: float = 0.35
    hip_width: float = 0.22
    arm: float = 0.56
    leg: float = 0.83

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Build":
        """An adult of 1.45 to 2 m, with proportions of their own."""
        usual = cls()
        height = float(np.clip(rng.normal(1.7, 0.1), 1.45, 2.0))
        lengths = [usual.torso, usual.shoulder_width, usual.hip_width, usual.arm, usual.leg]
        variation = 1 + rng.uniform(-1, 1, 5) * (0.06, 0.12, 0.18, 0.05, 0.04)
        return cls(height, *(variation * lengths * height / usual.height).tolist())

    @property
    def hip_height(self) -> float:
        return _ANKLE_HEIGHT + 0.99 * self.leg

    @property
    def shoulder_height(self) -> float:
        return self.hip_height + self.torso

    def hanging_wrist(self, side: int) -> Array:
        """Where the wrist of a slack arm is."""
        x = SIDES[side] * (self.shoulder_width / 2 + 0.04)
        return np.array([x, self.shoulder_height - 0.97 * self.arm, 0.05])


@dataclass(frozen=True)
class Motion:
    """What a figure does, a row for each frame."""

    place: Array
    """(rows, 3) on the floor."""
    heading: Array
    """(rows,) radians; 0 faces +z."""
    wrists: Array
    """(rows, 2, 3) on the body's axes: where they would go, if the arms are long enough."""
    bend: Array
    """(rows, 3) radians: the trunk leans forward, the head turns left, the head bows."""
    sway: Array
    """(rows, 3): the hips' shift over the feet."""
    speed: Array
    """(rows,) metres a second."""
    distance: Array
    """(rows,) metres walked, which drives the gait."""


def turned(points: Array, angle: ArrayLike) -> Array:
    """Rotate about the vertical, so that +z comes to face `angle`."""
    x, y, z = np.moveaxis(points, -1, 0)
    cos, sin = np.cos(angle), np.sin(angle)
    return np.stack(np.broadcast_arrays(x * cos + z * sin, y, z * cos - x * sin), axis=-1)


def pose(build: Build, motion: Motion) -> Array:
    """(rows, 17, 3) joints in the world."""
    lean, turn, bow = motion.bend.T[..., None]
    step = 0.8 * build.leg
    vigour = np.clip(motion.speed / 1.3, 0, 1.15)[:, None]
    phase = np.pi * motion.distance[:, None] / step + (0, np.pi)
    swing = vigour * np.sin(phase)

    pelvis = motion.sway[:, None] + (0, build.hip_height, 0)
    pelvis[..., 1] -= 0.05 * swing[:, :1] ** 2
    hips = pelvis + pair(build.hip_width)
    ankles = np.broadcast_to(pair(0.9 * build.hip_width), hips.shape).copy()
    ankles[..., 1] = _ANKLE_HEIGHT + 0.12 * vigour * np.maximum(np.cos(phase + 0.5), 0)
    ankles[..., 2] = 0.45 * step * swing
    knees, ankles = _limb(hips, ankles, build.leg, np.array([0.0, 0.0, 1.0]))

    neck = pelvis + bowed(np.array([0, build.torso, 0]), lean)
    shoulders = neck + turned(pair(build.shoulder_width), 0.08 * swing[:, :1])
    scale = build.height / 1.7
    skull = neck + bowed(np.array([0, 0.12 * scale, 0]), lean + bow / 2)
    face = skull + turned(bowed(FACE * scale, bow), turn)

    wrists = motion.wrists.copy()
    slackness = np.clip(1 - (wrists[..., 1] - build.hanging_wrist(LEFT)[1]) / 0.2, 0, 1)
    wrists[..., 2] -= 0.17 * swing * slackness
    elbows, wrists = _limb(shoulders, wrists, build.arm, np.add(pair(0.7), (0, -1, -0.5)))

    joints = np.concatenate([face, shoulders, elbows, wrists, hips, knees, ankles], axis=1)
    return turned(joints, motion.heading[:, None]) + motion.place[:, None]


def pair(width: float) -> Array:
    """A left and a right point, `width` apart."""
    return np.outer(SIDES, (width / 2, 0, 0))


def bowed(points: Array, angle: Array) -> Array:
    """Rotate about the x axis, so that the top goes forward."""
    return turned(points[..., [2, 0, 1]], angle)[..., [1, 2, 0]]


def _limb(root: Array, goal: Array, length: float, bulge: Array) -> tuple[Array, Array]:
    """The middle joint and the end of a limb that reaches for `goal` and folds towards `bulge`."""
    span = np.linalg.norm(goal - root, axis=-1, keepdims=True)
    along = (goal - root) / span
    span = np.minimum(span, length)
    across = bulge - along * (bulge * along).sum(axis=-1, keepdims=True)
    across /= np.linalg.norm(across, axis=-1, keepdims=True)
    fold = np.sqrt((length - span) * (length + span))
    return root + (along * span + across * fold) / 2, root + along * span
