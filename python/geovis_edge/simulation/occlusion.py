"""Which joints a camera cannot see. Joints are (rows, 17, 3) in the world, in COCO's order."""

import numpy as np
from numpy.typing import NDArray

from geovis_edge.simulation.keyframes import Array
from geovis_edge.simulation.noise import Mask
from geovis_edge.simulation.room import Machine

_FACE, _EARS, _SHOULDERS, _ARMS = slice(0, 3), slice(3, 5), slice(5, 7), slice(7, 11)
_HIPS, _KNEES = slice(11, 13), slice(13, 15)
_TRUNK_RADIUS = 0.18


def behind_own_body(joints: Array, eye: Array) -> Mask:
    """A face turned away, and arms on the far side of the trunk, taken as an upright cylinder."""
    hidden = np.zeros(joints.shape[:2], np.bool_)
    nose = joints[:, 0]
    gaze, sight = (nose - joints[:, _EARS].mean(axis=1))[:, ::2], (eye - nose)[:, ::2]
    lengths = np.linalg.norm(gaze, axis=1) * np.linalg.norm(sight, axis=1)
    hidden[:, _FACE] = ((gaze * sight).sum(axis=1) < -0.6 * lengths)[:, None]

    neck, pelvis = (joints[:, part].mean(axis=1, keepdims=True) for part in (_SHOULDERS, _HIPS))
    arms = joints[:, _ARMS]
    ray, to_axis = eye - arms, ((neck + pelvis) / 2 - arms)[..., ::2]
    along = (to_axis * ray[..., ::2]).sum(axis=-1) / (ray[..., ::2] ** 2).sum(axis=-1)
    miss = np.linalg.norm(to_axis - along[..., None] * ray[..., ::2], axis=-1)
    height = arms[..., 1] + along * ray[..., 1]
    radius = np.where(height < neck[..., 1] + 0.05, _TRUNK_RADIUS, _TRUNK_RADIUS / 2)
    hidden[:, _ARMS] = (along > 0) & (miss < radius) & (height < neck[..., 1] + 0.3)
    return hidden


def behind_machine(joints: Array, eye: Array, machine: Machine) -> Mask:
    """Joints covered by a free-standing machine that the camera sees from the back."""
    across, _, outwards = machine.to_world(np.eye(3)) - machine.place
    eye_depth = (eye - machine.place) @ outwards
    if eye_depth >= 0:
        return np.zeros(joints.shape[:2], np.bool_)
    depth = (joints - machine.place) @ outwards
    crossing = joints + (eye - joints) * (depth / np.maximum(depth - eye_depth, 1e-6))[..., None]
    within = np.abs((crossing - machine.place) @ across) < machine.panel[0] / 2 + 0.05
    hidden: Mask = (depth > 0) & within
    hidden &= crossing[..., 1] < machine.panel_height + machine.panel[1] / 2 + 0.05
    return hidden


def behind_others(pixels: NDArray[np.floating], distances: Array, frames: NDArray[np.intp]) -> Mask:
    """Joints inside the trunk's box of a nearer person. The rows are in the order of `frames`."""
    neck, pelvis, knees = (pixels[:, part].mean(axis=1) for part in (_SHOULDERS, _HIPS, _KNEES))
    torso = np.linalg.norm(neck - pelvis, axis=1)
    middle = (neck[:, 0] + pelvis[:, 0]) / 2
    top, bottom = neck[:, 1] - 0.3 * torso, knees[:, 1]
    x, y = np.ascontiguousarray(np.moveaxis(pixels, -1, 0))
    hidden = np.zeros(pixels.shape[:2], np.bool_)
    for step in range(1, np.bincount(frames).max(initial=0)):
        first = np.flatnonzero(frames[step:] == frames[:-step])
        first = first[np.abs(middle[first] - middle[first + step]) < 2 * torso[first]]
        nearer = distances[first] < distances[first + step]
        near, far = first + step * ~nearer, first + step * nearer
        covered = np.abs(x[far] - middle[near, None]) < 0.38 * torso[near, None]
        covered &= (y[far] > top[near, None]) & (y[far] < bottom[near, None])
        # A row can be the far one of two pairs, but of only one on each side.
        for side in (nearer, ~nearer):
            hidden[far[side]] |= covered[side]
    return hidden
