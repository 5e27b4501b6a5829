"""Whole-body postures as angles, the joints that follow from them, and random ones of each kind.

Angles are in degrees. A limb's bones have angles from hanging straight down, forwards positive,
which are those against gravity for as long as the body neither rolls nor spins.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from geovis_edge.simulation.figure import FACE, SIDES, Build, bowed, pair, turned
from geovis_edge.simulation.keyframes import Array

PITCH = 0
_FLESH = 0.08
"""Metres from the lowest joint to the floor."""
_ARMS, _ANKLES = slice(7, 11), slice(15, 17)
_NOT_ARMS = np.r_[:7, 11:17]


class Posture(NamedTuple):
    """Each part may have leading axes, such as frames."""

    trunk: Array
    """(5,): pitch forwards, roll sideways, spin about the spine, the head's bow, and its turn."""
    arms: Array
    """(2, 4), left and right: the upper bone, the lower, spread sideways, swivel outwards."""
    legs: Array


def joints_of(build: Build, posture: Posture, heading: Array) -> Array:
    """(frames, 17, 3): resting on the floor, with the feet about the origin."""
    pitch, roll, spin, bow, turn = np.radians(posture.trunk).T[..., None]
    # A spine curves as it bends, which brings the shoulders nearer to the hips.
    flexion = np.radians(posture.legs[..., 0].mean(1, keepdims=True)) + pitch
    neck = (build.torso * (1 - 0.06 * flexion.clip(0)))[..., None] * (0, 1, 0)
    scale = build.height / 1.7
    skull = neck + bowed(np.array([0, 0.12 * scale, 0]), bow / 2)
    shoulders = neck + pair(build.shoulder_width)
    hips = np.broadcast_to(pair(build.hip_width), shoulders.shape)
    joints = np.concatenate(
        [
            skull + turned(bowed(FACE * scale, bow), turn),
            shoulders,
            *_limb(shoulders, posture.arms, pitch, build.arm),
            hips,
            *_limb(hips, posture.legs, pitch, build.leg),
        ],
        axis=1,
    )
    joints = turned(bowed(_rolled(turned(joints, spin), roll), pitch), np.radians(heading)[:, None])
    feet = joints[:, _ANKLES].mean(axis=1)
    feet[:, 1] = joints[:, _NOT_ARMS, 1].min(axis=1) - _FLESH
    joints -= feet[:, None]
    joints[:, _ARMS, 1] = joints[:, _ARMS, 1].clip(_FLESH / 2)
    return joints


def standing(rng: Generator) -> Posture:
    """Upright, with the arms hanging."""
    thighs = rng.normal(2, 4, 2)
    legs = _limbs(thighs, thighs - rng.uniform(2, 12, 2), rng.uniform(-1, 7, 2), 0)
    return Posture(_trunk(rng.normal(1, 4), rng), hanging_arms(rng), legs)


def sitting(rng: Generator) -> Posture:
    """On a chair, a stool or a sofa."""
    thighs = rng.uniform(65, 100) + rng.normal(0, 3, 2)
    shins = rng.uniform(-45, 35) + rng.normal(0, 10, 2)
    legs = _limbs(thighs, shins, 0, rng.uniform(-3, 25, 2))
    if rng.random() < 0.15:
        legs[rng.integers(2)] += (15, 20, 0, -30)  # One leg crosses the other.
    on_lap = _limbs(rng.uniform(-5, 30, 2), rng.uniform(40, 95, 2), 10, rng.uniform(-35, 5, 2))
    arms = on_lap if rng.random() < 0.6 else idle_arms(rng)
    return Posture(_trunk(rng.triangular(-30, 0, 45), rng), arms, legs)


def sitting_on_floor(rng: Generator) -> Posture:
    """With the legs stretched out, or the knees drawn up."""
    thighs = rng.uniform(90, 135) + rng.uniform(0, 10, 2)
    legs = _limbs(thighs, 180 - thighs, 0, rng.uniform(0, 35, 2))
    return Posture(_trunk(rng.uniform(-30, 20), rng), idle_arms(rng), legs)


def bending(rng: Generator) -> Posture:
    """Stooped, squatting, or on one knee or two."""
    kind, spare = rng.random(), rng.normal(0, 6, 2)
    if kind < 0.55:
        pitch, thighs, shins = rng.uniform(45, 105), rng.uniform(5, 60), rng.uniform(-30, 5)
        legs = _limbs(thighs + 2 * spare, shins + spare, 3, 10)
    elif kind < 0.85:
        pitch, thighs, shins = rng.uniform(15, 70), rng.uniform(75, 115), rng.uniform(-55, -30)
        legs = _limbs(thighs + spare, shins + spare, 0, rng.uniform(5, 35, 2))
    else:
        pitch, legs = rng.uniform(20, 75), _limbs(rng.uniform(0, 45) + spare, -90, 3, 10)
        if rng.random() < 0.6:
            legs[rng.integers(2), :2] = rng.uniform((80, -30), (100, 5))
    upper = rng.uniform(-10, 40) + rng.normal(0, 12, 2)
    arms = _limbs(upper, upper + rng.uniform(0, 45, 2), rng.uniform(0, 15, 2), -10)
    return Posture(_trunk(pitch, rng), arms, legs)


def lying(rng: Generator, way: str) -> Posture:
    """As after toppling "forwards", "backwards" or "sideways"."""
    side, kind = rng.choice(SIDES), rng.random()
    pitch = {"forwards": 90.0, "backwards": -90.0, "sideways": 0.0}[way]
    roll, spin = 90 * side * (way == "sideways"), rng.normal(0, 10)
    # The hips' and the knees' flexion keep the legs on the floor.
    if way == "sideways" or kind < 0.3:
        spin += 0 if way == "sideways" else side * rng.uniform(50, 100)
        hips, knees = rng.uniform(0, 90) + rng.normal(0, 15, 2), rng.uniform(5, 120, 2)
    elif way == "backwards":
        hips = rng.uniform(0, 60, 2) * (rng.random(2) < 0.5)
        knees, pitch = 2 * hips, pitch + rng.exponential(5)
    elif kind < 0.68:  # Slumped on the knees, with the head down.
        pitch, thighs = rng.uniform(92, 130), rng.uniform(-40, 55) + rng.normal(0, 8, 2)
        hips, knees = pitch + thighs, thighs + 90
    else:
        hips, knees = rng.uniform(0, 15, 2), rng.exponential(20, 2)
        pitch -= rng.uniform(-3, 15)
    legs = _limbs(hips - pitch, hips - knees - pitch, rng.uniform(-3, 15, 2), 0)
    upper = rng.uniform(-10, 140 if rng.random() < 0.5 else 40, 2) - pitch
    arms = _limbs(upper, upper + rng.uniform(0, 130, 2), rng.uniform(0, 60, 2), 0)
    return Posture(np.array([pitch, roll, spin, *rng.normal(0, (15, 40))]), arms, legs)


def hanging_arms(rng: Generator) -> Array:
    upper = rng.normal(-2, 5, 2)
    return _limbs(upper, upper + rng.uniform(3, 25, 2), rng.uniform(3, 13, 2), 0)


def carrying_arms(rng: Generator) -> Array:
    return rng.normal((*rng.uniform((-10, 30), (25, 105)), 10, -10), 8, (2, 4))


def idle_arms(rng: Generator) -> Array:
    """One arm or both hang, hold something, touch the face, are folded, or rest on the hips."""
    holds = [(10, 100, 8, -30), (30, 165, 10, -30), (15, 105, 5, -70), (-25, 50, 35, -20)]
    arms, raised = hanging_arms(rng), rng.random(2) < rng.choice((0, 0.6, 1))
    arms[raised] = rng.normal(holds[rng.integers(len(holds))], 8, (2, 4))[raised]
    return arms


def _trunk(pitch: float, rng: Generator) -> Array:
    return np.array([pitch, *rng.normal((0, 0, 10, 0), (3, 5, 15, 15))])


def _limbs(*angles: float | Array) -> Array:
    limbs = np.empty((2, 4))
    for column, angle in enumerate(angles):
        limbs[:, column] = angle
    return limbs


def _rolled(points: Array, angle: Array) -> Array:
    """Rotate about the z axis."""
    return turned(points[..., [1, 2, 0]], angle)[..., [2, 0, 1]]


def _limb(root: Array, angles: Array, pitch: Array, length: float) -> tuple[Array, Array]:
    """The middle joints and the ends of a pair of limbs, on the trunk's axes."""
    radians = np.radians(angles)
    flexion = radians[..., :2] + pitch[..., None]
    spread, swivel = radians[..., 2:3], radians[..., 3:] * SIDES[:, None]
    down = np.cos(flexion)
    bones = [down * np.sin(spread) * SIDES[:, None], -down * np.cos(spread), np.sin(flexion)]
    upper, lower = np.moveaxis(turned(np.stack(bones, axis=-1), swivel) * length / 2, 2, 0)
    return root + upper, root + upper + lower
