"""A pose tracker's faults, put on clean tracks of any skeleton."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import msgspec
import numpy as np
from numpy.typing import NDArray

from geovis_edge.data.chunk import Chunk, Floats, Sightings
from geovis_edge.data.dataset import Clip
from geovis_edge.data.frame import Id
from geovis_edge.data.joints import torso_lengths
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.data.timeline import Segment, Timeline
from geovis_edge.errors import InputError
from geovis_edge.simulation.keyframes import Array, wander
from geovis_edge.simulation.recording import as_tracks

Mask = NDArray[np.bool_]

_LOST = {"shoulder": 0.025, "hip": 0.06, "elbow": 0.07, "wrist": 0.165, "knee": 0.19, "ankle": 0.28}
_LOST |= {"hand": _LOST["wrist"], "neck": _LOST["shoulder"], "": 0.05}
# The lengths of losses and dropouts are a frame and a log-normal time, as in PoseLift.
_LOSS_SPREAD, _DROPOUT_SPREAD = 1.6, 1.7
_SHORTEST_SPELL, _LONGEST_SPELL = 1 / 15, 15.0


@dataclass(frozen=True)
class TrackerNoise:
    """How often a tracker errs. The defaults are PoseLift's: shop cameras at 15 frames a second."""

    jitter: float = 0.028
    """The median distance, in torso lengths, of a joint from midway between its two neighbours
    in time. The tail is long."""
    lost_joints: Mapping[str, float] = field(default_factory=lambda: dict(_LOST))
    """The share of frames without a joint, by its name's last word; "" stands for all others."""
    loss_seconds: float = 0.31
    """The mean time for which a joint stays lost."""
    dropouts: float = 0.18
    """How often a second the whole person vanishes."""
    dropout_seconds: float = 0.48
    id_changes: float = 0.08
    """How often a second a person gets a new id."""
    hidden_lost: float = 0.6
    """The share of hidden joints that are lost. The rest are guessed, `hidden_error` torso
    lengths off on each axis. These two are assumed, as PoseLift does not say what was hidden."""
    hidden_error: float = 0.1
    hidden_shortening: float = 0.0
    """The share of the way to its elbow by which a hidden wrist's guess falls short."""

    def __post_init__(self) -> None:
        rates = (self.jitter, self.dropouts, self.id_changes, self.hidden_error)
        shares = (self.hidden_lost, self.hidden_shortening, *self.lost_joints.values())
        if not (
            all(0 <= rate < np.inf for rate in rates)
            and all(0 <= share < 1 for share in shares)
            and all(0 < seconds < np.inf for seconds in (self.loss_seconds, self.dropout_seconds))
        ):
            raise InputError(
                "tracker noise needs rates of 0 or more, shares from 0 to under 1 and times"
                f" above 0, but got {self}."
            )


POSELIFT = TrackerNoise()


@dataclass(frozen=True)
class Tracklet:
    """The time for which a person went by one id. `end` is exclusive."""

    person: Id
    id: int
    start: float
    end: float


def disturb_joints(
    keypoints: Floats,
    times: Array,
    skeleton: Skeleton,
    noise: TrackerNoise,
    rng: np.random.Generator,
    hidden: Mask | None = None,
) -> Floats:
    """Return (rows, joints, 2 or 3) keypoints with jitter, and NaN for lost joints.

    The rows are one person's in the order of `times`, or several people's one after the other.
    `hidden` (rows, joints) marks joints that the camera cannot see.
    """
    noisy = keypoints.astype(np.float32)
    rows, joints = noisy.shape[:2]
    if not rows:
        return noisy
    clock = _clock(times)
    # A missing joint at (0, 0) would pass for a real one once it is moved.
    lost = (noisy[..., :2] == 0).all(axis=-1)
    spread = np.exp(0.55 * rng.standard_normal((rows, joints), np.float32))
    spread[rng.random((rows, joints), np.float32) < 0.005] *= 15
    error = rng.standard_normal((rows, joints, 2), np.float32) * spread[..., None]
    error *= noise.jitter / 1.6  # The median of the measure, for a unit scale.
    for joint, name in enumerate(skeleton.joints):
        share = noise.lost_joints.get(name.split("_")[-1], noise.lost_joints.get("", 0.0))
        lost[:, joint] |= _lost_for(share, noise.loss_seconds, clock, rng)
        if hidden is not None:
            unseen = np.flatnonzero(hidden[:, joint])
            lost[unseen, joint] |= _lost_for(noise.hidden_lost, 1.5, clock[unseen], rng)
            error[unseen, joint] += noise.hidden_error * wander(clock[unseen], 2.0, 2, rng)
            if (elbow := name.replace("wrist", "elbow")) != name and elbow in skeleton.joints:
                forearm = noisy[unseen, joint, :2] - noisy[unseen, skeleton.joints.index(elbow), :2]
                noisy[unseen, joint, :2] -= noise.hidden_shortening * np.nan_to_num(forearm)
    noisy[..., :2] += error * _body_scale(noisy, clock, skeleton)[:, None, None]
    noisy[lost] = (np.nan, np.nan, 0)[: noisy.shape[-1]]
    return noisy


def add_noise(
    chunk: Chunk,
    skeleton: Skeleton,
    noise: TrackerNoise,
    rng: np.random.Generator,
    hidden: Mask | None = None,
) -> tuple[Chunk, list[Tracklet]]:
    """Put all the faults on a recording's people, and tell whom each new id stands for.

    Ids count up from 1 in the order of first sighting. Untracked rows are left out.
    """
    people, frames = chunk.people, chunk.people.frame_of_rows()
    names, owners = np.unique(np.array([str(id) for id in people.ids]), return_inverse=True)
    rows = np.argsort(owners, kind="stable")
    rows = rows[~np.isin(names, ("None", "-1"))[owners[rows]]]
    times = chunk.times[frames[rows]]
    unseen = None if hidden is None else hidden[rows]
    values = disturb_joints(people.values[rows], times, skeleton, noise, rng, unseen)

    clock = _clock(times)
    changes = np.searchsorted(_moments(noise.id_changes, clock, rng), clock)
    # Some dropouts start within others, and go unnoticed.
    rate = noise.dropouts * (1 + noise.dropouts * noise.dropout_seconds)
    kept = ~_spells(rate, noise.dropout_seconds, _DROPOUT_SPREAD, clock, rng)
    rows, times, values, changes = rows[kept], times[kept], values[kept], changes[kept]

    fresh = (np.diff(owners[rows], prepend=-1) != 0) | (np.diff(changes, prepend=-1) != 0)
    firsts, lasts = np.flatnonzero(fresh), np.flatnonzero(np.roll(fresh, -1))
    numbers = np.argsort(np.argsort(rows[firsts])) + 1
    step = float(np.median(np.diff(chunk.times))) if len(chunk) > 1 else 1e-3
    ends = np.append(chunk.times[1:], chunk.times[-1:] + step)[frames[rows[lasts]]]
    persons = [person for row in rows[firsts] if (person := people.ids[row]) is not None]
    tracklets = map(Tracklet, persons, numbers.tolist(), times[firsts].tolist(), ends.tolist())

    order = np.argsort(rows)
    rows = rows[order]
    noisy = Sightings(
        np.searchsorted(rows, people.offsets),
        numbers[np.cumsum(fresh) - 1][order].tolist(),
        values[order],
        appearance=None if people.appearance is None else people.appearance[rows],
    )
    return replace(chunk, people=noisy), list(tracklets)


def relabel(labels: Timeline, tracklets: list[Tracklet]) -> Timeline:
    """Cut people's segments to their new ids. Dropouts within one id stay labelled."""
    of_entity = labels.by_entity()
    segments: list[Segment] = [segment for segment in labels if segment.entity != "person"]
    for tracklet in tracklets:
        for segment in of_entity.get(("person", str(tracklet.person)), []):
            start = max(segment.start, tracklet.start)
            end = tracklet.end if segment.end is None else min(segment.end, tracklet.end)
            if end - start > 1e-6:
                cut = msgspec.structs.replace(segment, id=tracklet.id, start=start, end=end)
                segments.append(cut)
    return Timeline(segments)


def noisy_clip(clip: Clip, noise: TrackerNoise = POSELIFT, seed: int = 0) -> Clip:
    """A clip as a tracker with these faults would have given it, with its labels on the new ids."""
    tracks = clip.tracks
    whole = Chunk.from_frames(list(tracks), tracks.skeleton)
    noisy, tracklets = add_noise(whole, tracks.skeleton, noise, np.random.default_rng(seed))
    tracks = as_tracks(noisy, tracks.skeleton, tracks.size, tracks.source)
    return Clip(clip.name, clip.group, tracks, relabel(clip.labels, tracklets), clip.zones)


def _clock(times: Array) -> Array:
    """Time that runs on from one person's rows into the next one's."""
    return np.cumsum(np.clip(np.diff(times, prepend=times[:1]), 0, 1), dtype=np.float64)


def _body_scale(keypoints: Floats, clock: Array, skeleton: Skeleton) -> Array:
    """Torso lengths, bridged over the rows that have none."""
    lengths = torso_lengths(keypoints, skeleton)
    known = lengths > 0
    return np.interp(clock, clock[known], lengths[known]) if known.any() else np.zeros(len(clock))


def _moments(rate: float, clock: Array, rng: np.random.Generator) -> Array:
    """A Poisson process that starts early enough for a spell to cover the first row."""
    start, end = -_LONGEST_SPELL, clock.max(initial=0)
    return np.sort(rng.uniform(start, end, rng.poisson(rate * (end - start))))


def _spells(
    rate: float, mean: float, spread: float, clock: Array, rng: np.random.Generator
) -> Mask:
    starts = _moments(rate, clock, rng)
    shortest = min(_SHORTEST_SPELL, mean / 2)
    lengths = shortest + rng.lognormal(np.log(mean - shortest) - spread**2 / 2, spread, len(starts))
    ends = np.maximum.accumulate(np.append(-np.inf, starts + np.minimum(lengths, _LONGEST_SPELL)))
    return clock < ends[np.searchsorted(starts, clock)]


def _lost_for(share: float, mean: float, clock: Array, rng: np.random.Generator) -> Mask:
    # Spells overlap, so covering a share takes a little more than share / mean of them.
    return _spells(-np.log1p(-share) / mean, mean, _LOSS_SPREAD, clock, rng)
