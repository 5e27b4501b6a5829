"""Measures how often a real tracker errs."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from geovis_edge.data.chunk import Chunk, Floats
from geovis_edge.data.joints import locate_joints, torso_lengths
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.data.tracks import Tracks
from geovis_edge.errors import InputError
from geovis_edge.simulation.keyframes import Array
from geovis_edge.simulation.noise import POSELIFT, TrackerNoise


def measure_noise(*recordings: Tracks) -> TrackerNoise:
    """The faults in recordings at a steady frame rate, each of which is read into memory.

    Without the truth, two rates are upper bounds: quick motion counts as jitter, and someone who
    leaves counts as an id change.
    """
    wobbles: list[Floats] = []
    missing: dict[str, list[Array]] = defaultdict(list)
    gaps: list[float] = []
    lives: list[float] = []
    losses, lost_seconds = 0, 0.0
    for tracks in recordings:
        for times, step, keypoints in _each_person(tracks):
            # One name at a time, so that a lost joint is not derived from others.
            points = np.concatenate(
                [
                    locate_joints(keypoints[:, [i]], Skeleton((name,)), [name])
                    for i, name in enumerate(tracks.skeleton.joints)
                ],
                axis=1,
            )
            seen = ~np.isnan(points).all(axis=(1, 2))
            if not seen.any():
                continue
            times, points, lost = times[seen], points[seen], np.isnan(points[seen, :, 0])
            lives.append(times[-1] - times[0] + step)
            skips = np.diff(times) > 1.5 * step
            gaps += (np.diff(times)[skips] - step).tolist()
            losses += int(lost[0].sum() + (lost[1:] & ~lost[:-1]).sum())
            lost_seconds += lost.sum() * step
            for name, column in zip(tracks.skeleton.joints, lost.T, strict=True):
                missing[name.split("_")[-1]].append(column)
            wobble = np.linalg.norm(points[1:-1] - (points[:-2] + points[2:]) / 2, axis=-1)
            torso = torso_lengths(points, tracks.skeleton)[1:-1, None]
            wobble = (wobble / np.where(torso > 0, torso, np.nan))[~(skips[1:] | skips[:-1])]
            wobbles.append(wobble[np.isfinite(wobble)])
    if not any(map(len, wobbles)):
        raise InputError("measuring noise needs a body that is seen in three frames in a row.")
    return TrackerNoise(
        jitter=float(np.median(np.concatenate(wobbles))),
        # A joint that the tracker never gives would be lost for good, which no spell can be.
        lost_joints={p: min(float(np.concatenate(c).mean()), 0.99) for p, c in missing.items()},
        loss_seconds=float(lost_seconds / losses) if losses else POSELIFT.loss_seconds,
        dropouts=float(len(gaps) / sum(lives)),
        dropout_seconds=float(np.mean(gaps)) if gaps else POSELIFT.dropout_seconds,
        id_changes=float(len(lives) / sum(lives)),
    )


def _each_person(tracks: Tracks) -> Iterator[tuple[Array, float, Floats]]:
    """Each id's times, the time between frames, and its keypoints."""
    whole = Chunk.from_frames(list(tracks), tracks.skeleton)
    if len(whole) < 2:
        return
    times, step = whole.times[whole.people.frame_of_rows()], np.median(np.diff(whole.times))
    rows_of: dict[str, list[int]] = defaultdict(list)
    for row, id in enumerate(whole.people.ids):
        if id is not None and id != -1:
            rows_of[str(id)].append(row)
    for rows in rows_of.values():
        yield times[rows], float(step), whole.people.values[rows]
