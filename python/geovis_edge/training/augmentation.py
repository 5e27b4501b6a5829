"""Other ways in which a take could have been acted and filmed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from geovis_edge.data.skeleton import Skeleton
from geovis_edge.simulation.keyframes import wander
from geovis_edge.training.settings import Settings
from geovis_edge.training.take import NONE, Cast, Take, Times

RESTING_SHARE = 0.25
"""Of takes that get a long spell of doing nothing, when the model has a class for that."""
SETTLING = 1.0
"""Seconds. Whoever has been motionless for so long is at rest, in whatever pose."""


def twin(joint: str) -> str:
    """The joint on the other side of the body."""
    other = {"left": "right", "right": "left"}
    return "_".join(other.get(word, word) for word in joint.split("_"))


def mirrored(take: Take) -> Take:
    """The take in a mirror, where left joints are right ones."""
    flipped = take.moved(np.diag([-1, 1]), np.array([take.size[0], 0]))
    joints = take.skeleton.joints
    order = [joints.index(twin(j)) if twin(j) in joints else joints.index(j) for j in joints]
    return replace(
        flipped, people=replace(flipped.people, points=flipped.people.points[:, :, order])
    )


def worth(take: Take, settings: Settings) -> float:
    """The seconds of a take to play in an epoch: fewer than all, if most have no label."""
    return min(take.duration, 3 * take.labelled_seconds) if settings.guess else take.duration


def choose_moments(
    take: Take, settings: Settings, rest: int, rng: Generator
) -> tuple[Times, slice]:
    """The times to replay, at a varying speed; and the steps among them that stand still."""
    speed, steps = np.log(settings.speed), round(settings.seconds * settings.rate)
    pace = (
        rng.uniform(-speed, speed)
        + speed / 2 * wander(np.arange(steps) / settings.rate, 2.0, 1, rng)[:, 0]
    )
    offsets = (np.cumsum(np.exp(pace)) - np.exp(pace[0])) / settings.rate
    # Starts and ends are drawn as often as the middle, and a stream may begin anywhere.
    spare = take.duration - offsets[-1]
    start = np.clip(rng.uniform(-0.25, 1.25) * spare, 0, spare) if spare > 0 else 0
    if spare <= 0 and rng.random() < 0.2:
        start = rng.uniform(0, 0.3) * take.duration
    if spare > 0 and 0 < worth(take, settings) < take.duration:
        shown = rng.choice(take.labelled_times) - take.times[0]
        start = np.clip(shown - rng.random() * offsets[-1], 0, spare)
    moments = (
        take.times[0] + start + rng.uniform(0, min(1 / settings.rate, take.duration / 2)) + offsets
    )
    moments = moments[moments <= take.times[-1]]

    if rest == NONE or rng.random() > RESTING_SHARE:
        return moments, slice(0, 0)
    idle = take.times[(take.people.labels == rest).all(1)]
    idle = idle[(idle >= moments[0]) & (idle <= moments[-1])]
    held = rng.choice(idle if len(idle) and rng.random() < 0.6 else moments)
    at, length = int(np.searchsorted(moments, held)), int(rng.integers(steps // 8, steps))
    moments = np.insert(moments, at, np.full(length, held))
    first = rng.choice([0, max(min(at - steps // 8, len(moments) - steps), 0), at])
    return moments[first : first + steps], slice(at - first, at - first + length)


def resting(take: Take, still: slice, rest: tuple[int, int], rng: Generator) -> Take:
    """Give the steps that stand still some jitter, and the labels `rest` of people and objects."""
    times = take.times[still]
    if len(times) < 2:
        return take
    if (take.people.labels[still.start] == rest[0]).all():
        take = _fidgeting(take, still, rng)
    settled, casts = (times - times[0] >= SETTLING)[:, None], []
    for cast, label in zip((take.people, take.objects), rest, strict=True):
        points, labels = cast.points.copy(), cast.labels.copy()
        jitter = rng.normal(0, 0.025 * rng.random() * take.torso, points[still].shape)
        points[still] += jitter * ~cast.fixed[:, None, None]
        sure = (settled | (labels[still] == label)) & (labels[still] != NONE)
        labels[still] = np.where(sure, label, NONE)
        casts.append(replace(cast, points=points, labels=labels))
    targets = take.targets.copy()
    targets[still] = NONE
    objects = replace(casts[1], points=np.sort(casts[1].points, 2))
    return replace(take, people=casts[0], objects=objects, targets=targets)


def _fidgeting(take: Take, still: slice, rng: Generator) -> Take:
    """Let people who stand still sway, shift their arms a little, and now and then stroll."""
    times, points = take.times[still], take.people.points.copy()
    members, joints = points.shape[1:3]
    loose = [0.12 if _is_hand(joint) else 0.02 for joint in take.skeleton.joints]
    sway = wander(times, 2.0, 2, rng) * rng.choice([0.0, 0.05, 0.7]) * (1, 0.2)
    limbs = wander(times, 1.5, members * joints * 2, rng).reshape(-1, members, joints, 2)
    limbs *= np.reshape(loose, (-1, 1)) * rng.random()
    fade = np.minimum(np.minimum(times - times[0], times[-1] - times), 1)[:, None, None, None]
    points[still] += (sway[:, None, None] + limbs) * fade * take.torso
    return replace(take, people=replace(take.people, points=points))


def distorted(take: Take, amount: float, rng: Generator) -> Take:
    """Another lens, angle, build and pose estimator, and boxes of other sizes."""
    spread = amount * rng.standard_normal(4)
    zoom, stretch, roll, shear = spread * (0.1, 0.13, 0.05, 0.06)
    matrix = np.exp(zoom) * np.array([[np.exp(stretch), -roll], [roll + shear, 1]])
    centre = np.array(take.size) / 2
    take = take.moved(
        matrix, centre - matrix @ centre + amount * take.torso * rng.normal(0, 0.2, 2)
    )

    members, joints = take.people.points.shape[1:3]
    build = amount * 0.035 * take.torso * rng.standard_normal((members, joints, 2), np.float32)
    corners = take.objects.points
    centres = corners.mean(2, keepdims=True)
    growth = np.exp(amount * 0.12 * rng.standard_normal((len(take.objects), 1, 2), np.float32))
    return replace(
        take,
        people=replace(take.people, points=take.people.points + build),
        objects=replace(take.objects, points=centres + (corners - centres) * growth),
    )


def side_by_side(takes: Sequence[Take], rng: Generator) -> Take:
    """Takes of one skeleton and rate, close together in one picture, at other sizes and times."""
    frames = max(len(take.times) for take in takes)
    longest = max(takes, key=lambda take: len(take.times))
    edge = 0.0
    placed = []
    for take in takes:
        delay = rng.integers(frames - len(take.times) + 1)
        take = _delayed(take, int(delay), frames)
        zoom = takes[0].torso / take.torso * np.exp(rng.uniform(-0.4, 0.4))
        points = np.concatenate(
            [cast.points.reshape(-1, 2) for cast in (take.people, take.objects)]
        )
        points = points[np.isfinite(points[:, 0])] * zoom
        if len(points):
            (left, top), (right, _) = points.min(0), points.max(0)
            left -= rng.uniform(-0.7, 1) * take.torso * zoom
            lift = top - rng.uniform(0, 1) * take.torso * zoom
            take = take.moved(np.eye(2) * zoom, np.array([edge - left, -lift]) + 10)
            edge += right - left
        placed.append(take)
    firsts = np.cumsum([0, *(len(take.objects) for take in placed)])
    targets = [t.targets + n * (t.targets != NONE) for t, n in zip(placed, firsts, strict=False)]
    return replace(
        longest,
        torso=takes[0].torso,
        people=Cast.join([take.people for take in placed]),
        objects=Cast.join([take.objects for take in placed]),
        targets=np.concatenate(targets, 1),
    )


def hands(skeleton: Skeleton) -> list[int]:
    """The indices of hands and wrists."""
    return [index for index, joint in enumerate(skeleton.joints) if _is_hand(joint)]


def _is_hand(joint: str) -> bool:
    return joint.endswith(("hand", "wrist"))


def _delayed(take: Take, delay: int, frames: int) -> Take:
    source = np.arange(frames) - delay
    inside = (source >= 0) & (source < len(take.times))
    source = source.clip(0, len(take.times) - 1)

    def delay_cast(cast: Cast, stays: bool) -> Cast:
        # Things wait on the table for their person, and stay there afterwards.
        points = (
            cast.points[source]
            if stays
            else np.where(inside[:, None, None, None], cast.points[source], np.float32("nan"))
        )
        labels = np.where(inside[:, None], cast.labels[source], NONE)
        return replace(cast, points=points, appearance=cast.appearance[source], labels=labels)

    return replace(
        take,
        people=delay_cast(take.people, False),
        objects=delay_cast(take.objects, True),
        targets=take.targets[source],
    )
