"""What a real pose estimator and detector do to a clean take."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from geovis_edge.data.chunk import Floats
from geovis_edge.simulation.keyframes import wander
from geovis_edge.simulation.noise import POSELIFT, disturb_joints
from geovis_edge.training.augmentation import hands
from geovis_edge.training.take import NONE, Cast, Take

_BELOW_THE_TABLE = ("torso", "hip", "knee", "ankle", "foot")


def with_faults(take: Take, severity: float, still_object: int, rng: Generator) -> Take:
    """Severity 1 is a shop camera's. `still_object` is the label of things that nobody touches."""
    people = replace(take.people, points=_pose_faults(take, severity, rng))
    objects = replace(take.objects, points=_box_faults(take, severity, rng))
    return replace(
        take, people=people, objects=Cast.join([objects, _clutter(take, still_object, rng)])
    )


def _pose_faults(take: Take, severity: float, rng: Generator) -> Floats:
    joints, points = take.skeleton.joints, take.people.points.copy()
    if "neck" in joints:
        neck = points[:, :, joints.index("neck")]
        # A wrist is nearer to the body than the hand, and a nose than the head's centre.
        reach = rng.uniform(0, 0.14)
        for joint in hands(take.skeleton):
            points[:, :, joint] += np.nan_to_num(neck - points[:, :, joint]) * reach
        # A body that is turned away has narrower shoulders.
        narrowing = max(rng.uniform(-1, 0.9), 0)
        for joint in (j for j, name in enumerate(joints) if name.endswith("shoulder")):
            points[:, :, joint] += np.nan_to_num(neck - points[:, :, joint]) * narrowing
        if "head" in joints:
            head = points[:, :, joints.index("head")]
            head += np.nan_to_num(neck - head) * rng.uniform(0, 0.35)

    lost = {name: min(share * severity, 0.9) for name, share in POSELIFT.lost_joints.items()}
    noise = replace(POSELIFT, jitter=POSELIFT.jitter * severity, lost_joints=lost)
    for member in range(len(take.people)):
        own = disturb_joints(points[:, member], take.times, take.skeleton, noise, rng)
        if rng.random() < 0.4:
            own[:, [joint.endswith(_BELOW_THE_TABLE) for joint in joints]] = np.nan
        # Seen from the side or from behind, the body hides a hand for long.
        for hand in hands(take.skeleton):
            if rng.random() < 0.1:
                own[_spell(take, 4, rng), hand] = np.nan
        for _ in range(rng.poisson(0.05 * severity * take.duration)):
            own[_spell(take, 0.3, rng)] = np.nan
        points[:, member] = own
    return points


def _box_faults(take: Take, severity: float, rng: Generator) -> Floats:
    corners = take.objects.points.copy()
    undetected = 1 if rng.random() < 0.12 else 0.05
    for member in np.flatnonzero(~take.objects.fixed):
        own = corners[:, member]
        own += _box_jitter(take, severity, rng)
        for _ in range(rng.poisson(0.12 * severity * take.duration)):
            own[_spell(take, 0.5, rng)] = np.nan
        if rng.random() < undetected:
            own[:] = np.nan
    return np.sort(corners, 2)


def _clutter(take: Take, label: int, rng: Generator) -> Cast:
    """Boxes of unrelated things, which stand still near the people."""
    anywhere = take.people.points.reshape(-1, 2)
    anywhere = anywhere[np.isfinite(anywhere[:, 0])]
    frames, count = len(take.times), int(rng.integers(4)) if len(anywhere) else 0
    points = np.empty((frames, count, 2, 2), np.float32)
    for member in range(count):
        centre = rng.choice(anywhere) + take.torso * rng.normal((0, 0.4), (1.2, 0.7))
        half = take.torso * np.exp(rng.normal(-1.3, 0.6) + rng.normal(0, 0.3, 2))
        points[:, member] = np.array([centre - half, centre + half]) + _box_jitter(
            take, rng.random(), rng
        )
    return Cast(
        np.sort(points, 2),
        np.full((frames, count, take.objects.appearance.shape[2]), np.nan, np.float32),
        np.full((frames, count), label if label >= 0 else NONE),
        np.full(count, None, object),
        np.zeros(count, bool),
    )


def _box_jitter(take: Take, severity: float, rng: Generator) -> Floats:
    errors = rng.standard_normal((len(take.times), 4)) + wander(take.times, 0.7, 4, rng)
    return (errors * 0.012 * severity * take.torso).astype(np.float32).reshape(-1, 2, 2)


def _spell(take: Take, usual_seconds: float, rng: Generator) -> slice:
    start = rng.uniform(take.times[0], take.times[-1])
    return slice(*np.searchsorted(take.times, [start, start + rng.exponential(usual_seconds)]))
