"""Motion capture, model-labelled by rules on the 3D pose. A doubtful frame has no label."""

import csv
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.ndimage import binary_closing, binary_dilation, binary_opening, uniform_filter1d

from benchmarks.recipes.footage.performance import (
    ANKLES,
    BENDING,
    ELBOWS,
    HIPS,
    KNEES,
    LABELS,
    LYING,
    NONE,
    RATE,
    RUNNING,
    SHOULDERS,
    SITTING,
    STANDING,
    WALKING,
    WRISTS,
    Performance,
    fingers,
    heading,
)
from geovis_edge.evaluation.sampling import Codes
from geovis_edge.simulation.camera import BOX_CORNERS
from geovis_edge.simulation.figure import Build, turned
from geovis_edge.simulation.keyframes import Array
from geovis_edge.simulation.noise import Mask
from geovis_edge.simulation.postures import Posture, carrying_arms, idle_arms, joints_of, standing

CAPTURE_RATE = 20
HELD_OUT = 8
"""One subject in so many."""
_LEFT_OUT = {"climb", "fall"}
"""Heights mean nothing on a ladder, and the falls are stunts."""


class Library:
    """The clips end to end, from which excerpts are drawn by label."""

    def __init__(self, folder: Path, held_out: bool = False) -> None:
        clips = list(_read(folder, held_out))
        self.joints = np.concatenate([joints for joints, _ in clips])
        self.labels = np.concatenate([labels for _, labels in clips])
        self.edges = np.cumsum([0, *(len(labels) for _, labels in clips)])
        self.frames = [np.flatnonzero(self.labels == label) for label in range(len(LABELS))]
        self.upright = np.flatnonzero(np.isin(self.labels, (STANDING, WALKING, RUNNING)))
        # Styled and slow walks are long clips, and would crowd out the plain ones.
        lengths = np.repeat(np.diff(self.edges), np.diff(self.edges))
        self.odds = [np.cumsum(lengths[frames] ** -0.5) for frames in self.frames]

    def excerpt(self, label: int, seconds: float, rng: Generator) -> Performance:
        """About so long, around a frame with `label`, and upright at both ends if the clip is."""
        odds = self.odds[label]
        middle = self.frames[label][np.searchsorted(odds, rng.random() * odds[-1])]
        clip = np.searchsorted(self.edges, middle, "right")
        first, last = self.edges[clip - 1], self.edges[clip] - 1
        before = rng.random() * seconds * CAPTURE_RATE
        start, stop = middle - before, middle - before + seconds * CAPTURE_RATE
        start = self.upright[max(np.searchsorted(self.upright, start) - 1, 0)]
        stop = self.upright[min(np.searchsorted(self.upright, stop), len(self.upright) - 1)]
        pace = rng.uniform(0.65 if label == WALKING else 0.85, 1.2) * CAPTURE_RATE / RATE
        moments = np.arange(max(min(start, middle), first), min(max(stop, middle + 1), last), pace)
        moments = moments if len(moments) else np.array([last - 1.0])
        at, share = moments.astype(int), (moments % 1)[:, None, None]
        joints = self.joints[at] * (1 - share) + self.joints[at + 1] * share
        return Performance(joints, self.labels[at], np.full(len(at), NONE))


def reaching(joints: Array) -> Mask:
    """(frames, 2): whether each hand is held out, clear of the body."""
    hands, neck = fingers(joints), joints[:, SHOULDERS].mean(1, keepdims=True)
    pelvis = joints[:, HIPS].mean(1, keepdims=True)
    from_neck, from_hips = (
        np.hypot(hands[..., 0] - at[..., 0], hands[..., 2] - at[..., 2]) for at in (neck, pelvis)
    )
    stooped = neck[..., 1] - pelvis[..., 1] < 0.3
    ahead = (from_hips > 0.42) & ((from_neck > 0.4) | stooped)
    return np.asarray(ahead | (hands[..., 1] > neck[..., 1] + 0.3))


def with_held_arms(piece: Performance, rng: Generator) -> Performance:
    """Few were captured with a phone or a box in their hands."""
    arms = idle_arms(rng) if rng.random() < 0.5 else carrying_arms(rng)
    posture = Posture(*(part[None] for part in standing(rng)._replace(arms=arms)))
    held = joints_of(Build(), posture, np.zeros(1))[0]
    joints = piece.joints.copy()
    for part in (ELBOWS, WRISTS):
        offsets = turned(held[part] - held[SHOULDERS], heading(joints)[:, None])
        joints[:, part] = joints[:, SHOULDERS] + offsets
    return replace(piece, joints=joints)


def with_work(piece: Performance, rng: Generator) -> Performance:
    """Put a surface where a hand is held out and lingers, if one does."""
    hands, labels = fingers(piece.joints), piece.labels
    out = reaching(piece.joints) & np.isin(labels, (STANDING, SITTING, BENDING, NONE))[:, None]
    slow = np.linalg.norm(hands[6:] - hands[:-6], axis=-1) < 0.2
    lingers = np.argwhere(slow & out[6:] & out[:-6] & (labels[3:-3] != NONE)[:, None])
    if not len(lingers):
        return piece
    frame, side = lingers[rng.integers(len(lingers))]
    centre, size = hands[frame + 3, side], rng.uniform((0.2, 0.1, 0.2), (0.6, 0.45, 0.6))
    gaps = np.where(out, (np.abs(hands - centre) - size / 2).max(-1), np.inf).min(1)
    padded = np.pad(gaps < 0.08, 12, "edge")
    works = binary_dilation(binary_opening(binary_closing(padded, [1] * 8), [1] * 6), [1] * 7)
    works = works[12:-12] & (labels != WALKING)
    return replace(
        piece,
        labels=np.where((gaps < 0.2) & ~works, NONE, labels),
        targets=np.where(works, 0, NONE),
        surfaces=(centre + BOX_CORNERS * size)[None],
    )


def _read(folder: Path, held_out: bool) -> Iterator[tuple[Array, Codes]]:
    with (folder / "index.csv").open() as file:
        rows = list(csv.DictReader(file))
    archives = {name: np.load(folder / name) for name in {row["file"] for row in rows}}
    for row in rows:
        tags = set(row["tags"].replace(";", " ").split())
        wanted = (zlib.crc32(row["subject"].encode()) % HELD_OUT == 0) == held_out
        if wanted and not tags & _LEFT_OUT and float(row["seconds"]) > 1:
            joints = archives[row["file"]][row["clip"]][:, :17].astype(np.float32) / 1000
            yield joints, _labels(joints, tags)


def _labels(joints: Array, tags: set[str]) -> Codes:
    neck, pelvis = joints[:, SHOULDERS].mean(1), joints[:, HIPS].mean(1)
    floor = joints[..., 1].min(1) - 0.08
    shoulders, hips = neck[:, 1] - floor, pelvis[:, 1] - floor
    tilt = _from_upright(neck - pelvis)
    thighs = _from_upright(joints[:, HIPS] - joints[:, KNEES]).min(1)
    velocity = uniform_filter1d(np.gradient(pelvis[:, ::2], axis=0), 15, 0) * CAPTURE_RATE
    feet = np.gradient(joints[:, ANKLES, ::2], axis=0) * CAPTURE_RATE
    stepping = uniform_filter1d(np.linalg.norm(feet, axis=-1).mean(1), 15)
    speed = np.minimum(np.linalg.norm(velocity, axis=1), 1.5 * stepping)
    # A seat bears the weight, so the feet are well ahead of the trunk.
    behind = np.linalg.norm((joints[:, ANKLES].mean(1) - (2 * pelvis + neck) / 3)[:, ::2], axis=1)
    seated = (thighs > 45) & (tilt < 50) & (behind > 0.18) & (speed < 0.3) & ("sit" in tags)
    upright = (tilt < 32) & (thighs < 38) & (hips > 0.72)
    runs = "run" in tags
    # A walk takes in its first and last step, and its turns.
    walks = binary_closing(np.pad((speed > 0.22) | (stepping > 0.4), 30), [1] * 24)
    walks = binary_dilation(binary_opening(walks, [1] * 16), [1] * 9)[30:-30]
    rules = {
        LYING: (shoulders < 0.42) & (tilt > 55),
        SITTING: seated,
        RUNNING: (speed > (1.7 if runs else 2.4)) & (tilt < 45),
        BENDING: ((tilt > 45) | (hips < 0.6) & ("sit" not in tags)) & (shoulders > 0.55),
        WALKING: upright & walks & (speed < (1.3 if runs else 2.0)),
        STANDING: upright & (speed < 0.15) & (stepping < 0.3),
    }
    return np.select(list(rules.values()), list(rules), NONE)


def _from_upright(vectors: Array) -> Array:
    return np.asarray(np.degrees(np.arccos(vectors[..., 1] / np.linalg.norm(vectors, axis=-1))))
