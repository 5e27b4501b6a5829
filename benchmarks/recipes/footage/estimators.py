"""What real pose estimators do to a skeleton, beyond jitter and lost joints."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from benchmarks.recipes.footage.filming import JOINTS, Footage
from benchmarks.recipes.footage.performance import BENDING, LYING, NONE, RATE, SITTING
from geovis_edge.data.chunk import Floats
from geovis_edge.data.joints import torso_lengths
from geovis_edge.simulation.keyframes import wander
from geovis_edge.training.augmentation import twin


def _named(*parts: str) -> list[int]:
    return [j for j, name in enumerate(JOINTS.joints) if name.endswith(parts)]


(HEAD,), (NECK,) = _named("head"), _named("neck")
SHOULDERS, HIPS, LEGS = _named("shoulder"), _named("hip"), _named("knee", "ankle")
TWINS = np.array([JOINTS.joints.index(twin(joint)) for joint in JOINTS.joints])
LIMBS = [_named("elbow", "wrist"), LEGS, [*HIPS, *LEGS], [HEAD, NECK, *SHOULDERS]]


def in_another_style(footage: Footage, rng: Generator) -> Footage:
    """Estimators disagree on where the head, the neck and the hips are."""
    points = footage.points.copy()
    spine = np.nan_to_num(points[:, NECK] - points[:, HIPS].mean(1))
    head, neck, hips = rng.uniform(-0.05, 0.2), 0.0, rng.uniform(-0.22, 0.08)
    if rng.random() < 0.35:
        head, neck, hips = head + 0.1, rng.uniform(0, 0.25), rng.uniform(-0.05, 0.28)
    points[:, HEAD] += head * spine
    points[:, NECK] += neck * spine
    points[:, HIPS] += hips * spine[:, None]
    return replace(footage, points=points)


def with_misplaced_hands(footage: Footage, rng: Generator, highest: float = 0.3) -> Footage:
    """Hands that work behind their owner's back are guessed, for seconds at a time, anywhere on
    the trunk; or one arm is drawn hanging. `highest` is in torso lengths below the shoulders."""
    points, frames = footage.points.copy(), len(footage.points)
    works, hanging = footage.targets != NONE, rng.integers(2)
    spine = points[:, HIPS].mean(1) - points[:, NECK]
    for side, arm in enumerate(zip(SHOULDERS, _named("elbow"), _named("wrist"), strict=True)):
        shoulder, elbow, wrist = arm
        spells = np.cumsum(rng.random(frames) < 1 / (rng.uniform(2, 20) * RATE))
        kind, inwards, down = rng.random((3, spells[-1] + 1, 1))[:, spells]
        at = points[:, shoulder]
        outwards = at - points[:, NECK]
        guess = at - 0.8 * inwards * outwards + (highest + 0.5 * down) * spine
        moved = works & (kind[:, 0] < 0.7) & np.isfinite(guess[:, 0])
        points[moved, wrist] = (guess + rng.normal(0, 0.02, guess.shape) * spine[:, 1:])[moved]
        points[moved, elbow] += 0.1 * (down * spine)[moved]
        hangs = moved & (kind[:, 0] < 0.4) & (side == hanging)
        points[hangs, elbow] = (at + 0.15 * outwards + 0.6 * spine)[hangs]
        points[hangs, wrist] = (at - 0.3 * inwards * outwards + (0.8 + 0.3 * down) * spine)[hangs]
    return replace(footage, points=points)


def with_blunders(footage: Footage, rng: Generator) -> Footage:
    """Cut-off, merged and collapsed skeletons, and swapped sides. Most strike for a spell."""
    points, frames = footage.points.copy(), len(footage.points)
    lengths = torso_lengths(points, JOINTS)
    if not np.isfinite(lengths).any():
        return footage
    torso, times = float(np.nanmedian(lengths)), np.arange(frames) / RATE
    _cut_at_edges(points, footage.size, torso, rng)
    if rng.random() < 0.2:
        _hide_below(points[_spell(frames, 40, rng)], torso, rng)
    if rng.random() < 0.14:
        _leave_a_part(points[_spell(frames, 12, rng)], rng)
    if rng.random() < 0.3:  # Errors that last, as when a limb is mistaken.
        drift = wander(times, rng.uniform(0.7, 3), 28, rng).reshape(-1, 14, 2)
        amounts = np.where(np.isin(np.arange(14), LEGS), rng.uniform(1, 2.5), 1)
        points += (drift * amounts[:, None] * rng.uniform(0.01, 0.07) * torso).astype(np.float32)
    if rng.random() < 0.25:  # Folded legs hide each other, and come out anyhow.
        folded = np.ix_(np.flatnonzero(np.isin(footage.labels, (SITTING, BENDING))), np.array(LEGS))
        points[folded] += rng.normal(0, 0.2 * torso, (4, 2)).astype(np.float32)
    _swap_sides(points, rng)

    starts = rng.integers(frames, size=rng.poisson(rng.choice((0, 0.05, 0.25)) * frames / RATE))
    # Estimators have seen few people on the floor, and make little of them.
    down = np.flatnonzero(footage.labels == LYING)
    trouble = rng.choice((0, 0.15, 0.6, 1.6)) * len(down) / RATE
    for start in (*starts, *rng.choice(down, rng.poisson(trouble))):
        _blunder(points[start : start + 1 + int(rng.exponential(5))], torso, rng)
    if len(down) and down[0] and rng.random() < 0.25:
        start = down[0] + rng.integers(5)
        _make_scraps(points[start : start + 5 + int(rng.exponential(20))], torso, rng)

    unseen = np.isnan(points[..., 0]).all(1)
    lost = np.convolve(~unseen, np.ones(11), "same")[:frames] == 0
    labels, targets = (np.where(lost, NONE, codes) for codes in (footage.labels, footage.targets))
    return replace(footage, points=points, labels=labels, targets=targets)


def with_scraps(footage: Footage, rng: Generator) -> Footage:
    """Shelves and crowds, too, leave scraps of a skeleton. Only a descent tells of a fall."""
    points, lengths = footage.points.copy(), torso_lengths(footage.points, JOINTS)
    spell = _spell(len(points), 3, rng)
    if rng.random() < 0.3 and np.isfinite(lengths).any():
        _make_scraps(points[spell], float(np.nanmedian(lengths)), rng)
    elif rng.random() < 0.3:
        points[spell, np.roll(np.arange(14) >= rng.integers(2, 4), rng.integers(14))] = np.nan
    return replace(footage, points=points)


def _spell(frames: int, usual_seconds: float, rng: Generator) -> slice:
    middle, half = rng.integers(frames), int(rng.exponential(usual_seconds) * RATE / 2) + 1
    return slice(max(middle - half, 0), middle + half)


def _cut_at_edges(points: Floats, size: tuple[int, int], torso: float, rng: Generator) -> None:
    """Joints outside the picture are lost, guessed, or pressed against its edge."""
    low, high = np.ones(2, np.float32), np.array(size, np.float32)
    if rng.random() < 0.2:
        high[1] = min(high[1], np.nanquantile(points[..., 1], rng.uniform(0.7, 0.98)))
    outside = ((points < low) | (points > high)).any(-1)
    gone = (np.isfinite(points[..., 0]) & ~outside).sum(1) < 3
    style = rng.random()
    if style < 0.5:
        points[outside] = np.nan
    elif style < 0.8:
        scatter = rng.normal(0, 0.08 * torso, (outside.sum(), 2))
        points[outside] = points[outside].clip(low, high) + scatter
    points[gone] = np.nan


def _hide_below(points: Floats, torso: float, rng: Generator) -> None:
    """A counter hides the lower body, which is lost, or squeezed into what can be seen."""
    hidden = [*LEGS, *HIPS] if rng.random() < 0.5 else LEGS
    if rng.random() < 0.6:
        points[:, hidden] = np.nan
        return
    edge = points[:, [NECK] if len(hidden) > len(LEGS) else HIPS].mean(1, keepdims=True)
    squeezed = edge + (points[:, hidden] - edge) * (1, rng.uniform(0.25, 0.9))
    points[:, hidden] = squeezed + rng.normal(0, 0.07 * torso, squeezed.shape)


def _leave_a_part(points: Floats, rng: Generator) -> None:
    """The picture's top, a shelf or a door leaves the legs, one side, or any few joints."""
    kind = rng.random()
    if kind < 0.55:
        odds = np.full(14, 0.02)
        odds[[*LEGS, *HIPS, *_named("wrist")]] = (*[0.95] * 4, *rng.choice((0.1, 0.9), 2).repeat(2))
    elif kind < 0.7:
        side = rng.choice(("left", "right"))
        odds = np.array([0.8 if joint.startswith(side) else 0.1 for joint in JOINTS.joints])
    else:
        odds = np.where(rng.random(14) < rng.uniform(0.15, 0.5), 0.85, 0.05)
    points[rng.random(points.shape[:2]) > odds] = np.nan


def _make_scraps(points: Floats, torso: float, rng: Generator) -> None:
    """A few joints, anywhere on the body, and others in each frame."""
    frames = np.arange(len(points))[:, None]
    anywhere = points[frames, rng.integers(14, size=14)] + rng.normal(0, 0.2 * torso, points.shape)
    points[:] = np.where(rng.random((14, 1)) < rng.uniform(0.2, 0.9), anywhere, points)
    points[rng.random(points.shape[:2]) > rng.beta(0.6, 1.2, 14)] = np.nan


def _swap_sides(points: Floats, rng: Generator) -> None:
    style = rng.random()
    if style < 0.12:  # A depth camera's skeleton always faces the lens.
        left, right = (JOINTS.joints.index(f"{side}_shoulder") for side in ("left", "right"))
        swapped = points[:, left, 0] < points[:, right, 0]
        points[swapped] = points[swapped][:, TWINS]
    elif style < 0.35:
        rows = np.flatnonzero(rng.random(len(points)) < rng.uniform(0.02, 0.15))[:, None]
        joints = np.array(LEGS if style < 0.24 else range(14))
        points[rows, joints] = points[rows, TWINS[joints]]


def _blunder(points: Floats, torso: float, rng: Generator) -> None:
    kind = rng.random()
    if kind < 0.4:  # Only a few joints are found.
        lost = (rng.random(14) < rng.uniform(0.3, 0.95)) ^ (rng.random(points.shape[:2]) < 0.1)
        points[lost] = np.nan
    elif kind < 0.55:
        points[:] = np.nan
    elif kind < 0.72:  # A part belongs to a neighbour.
        points[:, LIMBS[rng.integers(len(LIMBS))]] += rng.normal(0, (0.8, 0.35)) * torso
    elif kind < 0.87:
        points += rng.normal(0, 0.2 * torso, (14, 2)) + rng.normal(0, 0.1 * torso, points.shape)
    else:  # The skeleton collapses onto a part of the body.
        centre = points[:, [rng.integers(14)]]
        points[:] = centre + (points - centre) * rng.uniform(0.15, 0.8, 2)
        points += rng.normal(0, 0.1 * torso, points.shape)
