"""The places where raised hands stop, and whether the arm reached out to get there.

Lengths are in torso lengths. Joints are averaged over half-second moments, which evens out
jitter and short losses, and makes the result independent of the frame rate.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from geovis_edge.data.chunk import Chunk
from geovis_edge.data.frame import is_tracked
from geovis_edge.data.joints import locate_joints, torso_lengths, ways_to_find
from geovis_edge.data.tracks import Tracks
from geovis_edge.errors import InputError

Array = NDArray[np.float64]
Dwells = NDArray[np.void]
DWELL = np.dtype(
    [
        ("place", "f4", 2),
        ("torso", "f4"),
        ("time", "f8"),
        ("seconds", "f4"),
        ("weight", "f4"),  # The seconds as evidence of a touch.
        ("reach", "?"),
    ]
)

_MOMENT = 0.5
_JOINTS = [
    *(f"{side}_{part}" for part in ("hand", "elbow", "shoulder") for side in ("left", "right")),
    "neck",
    "mid_hip",
]
_ROWS_PER_BATCH = 50_000
_SLOWEST_STEP = 2.0  # Seconds between frames, beyond which a stop cannot be told from a pass.
_BODY_SPEED, _HAND_SPEED = 0.5, 0.8  # The most, a second, of someone still and a hand at rest.
_HANGING_HAND, _HANGING_ELBOW = 1.08, 0.56  # Below the shoulder.
_RAISED, _ELBOW_OUT = 0.35, 0.25  # From where hand and elbow would hang.
_HAND_OUT = 0.8  # From the trunk's axis.
_AT_HEAD, _TOGETHER = 0.35, 0.25  # Of a hand from the head, and from the other hand.
_FINGERS = 0.15  # Past the wrist, as a share of the way from the shoulder.
# A hand at work shifts about. One that has not for four moments probably holds something.
_LOOK_BACK, _FROZEN, _FROZEN_WEIGHT = 4, 0.1, 0.1


def find_dwells(tracks: Tracks) -> Dwells:
    """Every moment in which someone who stands still keeps a raised hand in one place."""
    hands = ways_to_find("left_hand", tracks.skeleton) + ways_to_find("right_hand", tracks.skeleton)
    if not hands or not ways_to_find("neck", tracks.skeleton):
        raise InputError(
            f"{tracks.source}: finding zones needs a wrist or hand, and the neck or both"
            f" shoulders, but the skeleton has only {', '.join(tracks.skeleton.joints)}."
        )
    found = [_dwells(*_moments(batch, tracks)) for batch in _batches(tracks)]
    return np.concatenate([np.zeros(0, DWELL), *found])


def _batches(tracks: Tracks) -> Iterator[list[Chunk]]:
    batch: list[Chunk] = []
    rows = 0
    for chunk in tracks.chunks():
        if chunk.people.ids:
            batch.append(chunk)
            rows += len(chunk.people.ids)
        if rows >= _ROWS_PER_BATCH:
            yield batch
            batch, rows = [], 0
    if batch:
        yield batch


def _moments(batch: list[Chunk], tracks: Tracks) -> tuple[NDArray[np.int64], Array, Array, Array]:
    """Each moment's person, time, joints and torso length, by person and then by time."""
    ids = [id for chunk in batch for id in chunk.people.ids]
    names: dict[str, int] = {}
    numbers = {
        id: names.setdefault(str(id), len(names)) if is_tracked(id) else -1
        for id in dict.fromkeys(ids)
    }
    people = np.fromiter(map(numbers.__getitem__, ids), np.int64, len(ids))
    times = np.concatenate([chunk.times[chunk.people.frame_of_rows()] for chunk in batch])
    keypoints = np.concatenate([chunk.people.values for chunk in batch])
    joints = locate_joints(keypoints, tracks.skeleton, _JOINTS).reshape(len(ids), -1)
    columns = np.column_stack([joints, torso_lengths(keypoints, tracks.skeleton)])

    order = np.argsort(people, kind="stable")
    order = order[people[order] >= 0]
    people, slots, columns = people[order], times[order] // _MOMENT, columns[order]
    starts = np.flatnonzero(np.diff(people, prepend=-1) | (np.diff(slots, prepend=0) != 0))
    seen = np.isfinite(columns)
    counts = np.add.reduceat(seen, starts, dtype=np.float32)
    means = np.add.reduceat(np.where(seen, columns, 0), starts) / np.where(counts, counts, np.nan)
    places = means[:, :-1].reshape(-1, len(_JOINTS), 2)
    return people[starts], slots[starts] * _MOMENT, places, means[:, -1]


def _dwells(people: NDArray[np.int64], times: Array, joints: Array, torso: Array) -> Dwells:
    torso = np.where(torso > 0, torso, np.nan)[:, None]
    hands, elbows, neck, hips = joints[:, 0:2], joints[:, 2:4], joints[:, 6:7], joints[:, 7:8]
    shoulders = np.where(np.isnan(joints[:, 4:6]), neck, joints[:, 4:6])

    def span(vectors: Array) -> Array:
        lengths: Array = np.hypot(vectors[..., 0], vectors[..., 1]) / torso
        return lengths

    # Towards the hips, one torso long; down the picture where the hips are hidden or bent away.
    down = (hips - neck) / np.maximum(span(hips - neck), 1e-6)[..., None]
    down = np.where(down[..., 1:] > 0.7 * torso[..., None], down, torso[..., None] * (0, 1))
    arm = hands - shoulders
    raised = span(arm - _HANGING_HAND * down) > _RAISED
    # A phone or folded arms leave the elbow hanging, and the hand close to the trunk.
    elbow_out = span(elbows - shoulders - _HANGING_ELBOW * down) > _ELBOW_OUT
    sideways = (hands - neck)[..., 0] * down[..., 1] - (hands - neck)[..., 1] * down[..., 0]
    elbow_out &= ~(span(hands - hands[:, ::-1]) < _TOGETHER)
    reach = elbow_out | (np.abs(sideways) / torso**2 > _HAND_OUT)
    reach &= span(hands - neck + 0.25 * down) > _AT_HEAD

    step = np.diff(times, append=np.inf)
    step[(np.diff(people, append=-1) != 0) | (step <= 0) | (step > _SLOWEST_STEP)] = np.nan

    def speed(points: Array) -> Array:
        return span(np.roll(points, -1, axis=0) - points) / step[:, None]

    # Someone who bends to a shelf keeps the hips in place.
    still = np.fmin(speed(neck), speed(hips)) < _BODY_SPEED
    stopped = speed(hands) < _HAND_SPEED
    # Without its elbow, a hand near the trunk is evidence neither for a reach nor against one.
    rows, sides = np.nonzero(raised & still & stopped & (reach | ~np.isnan(elbows[..., 0])))

    dwells = np.zeros(len(rows), DWELL)
    dwells["place"] = hands[rows, sides] + _FINGERS * arm[rows, sides]
    dwells["torso"], dwells["time"], dwells["seconds"] = torso[rows, 0], times[rows], step[rows]
    dwells["reach"] = reach[rows, sides]
    known = (np.roll(people, _LOOK_BACK) == people) & (np.roll(times, _LOOK_BACK) < times)
    frozen = known[:, None] & (span(hands - np.roll(hands, _LOOK_BACK, axis=0)) < _FROZEN)
    dwells["weight"] = step[rows] * np.where(frozen[rows, sides], _FROZEN_WEIGHT, 1)
    return dwells
