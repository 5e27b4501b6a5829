"""Ids for boxes and skeletons, after ByteTrack (Zhang et al., 2022), with rules in seconds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geovis_edge._engine import LEAST_CONFIDENCE
from geovis_edge.errors import InputError
from geovis_edge.tracking.boxes import Boxes, centers, extents, grown, intersections, overlaps

Mask = NDArray[np.bool_]

MIN_OVERLAP = 0.2
MIN_WEAK_OVERLAP = 0.4
MAX_LEAP = 1.0  # in sizes of the box, for one that overlaps no track
MAX_SIZE_RATIO = 2.0
OTHER_NAME_COST = 0.2
STALE_COST = 0.1
VELOCITY_SECONDS = 0.3
COAST_SECONDS = 0.5  # a hidden thing has more often stopped than kept going


@dataclass(eq=False)
class _Track:
    id: int
    box: Boxes
    time: float
    velocity: NDArray[np.float64] = field(default_factory=lambda: np.zeros(2))
    votes: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))

    @property
    def name(self) -> str | None:
        return max(self.votes, key=self.votes.__getitem__, default=None)

    def move(self, box: Boxes, time: float) -> None:
        if (elapsed := time - self.time) > 0:
            measured = centers(box - self.box) / elapsed
            self.velocity += (measured - self.velocity) * elapsed / (elapsed + VELOCITY_SECONDS)
        self.box, self.time = box, time


class Tracker:
    """Gives ids, counted from 1, to the boxes of one camera.

    A track outlives its last box by `keep` seconds. A box that scores under `min_score` can
    continue a track, but never starts one. A name is only a hint, since a held object is often
    misnamed.
    """

    def __init__(self, keep: float = 3.0, min_score: float = 0.5) -> None:
        from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

        self._assign = linear_sum_assignment
        self._keep, self._min_score = keep, min_score
        self._tracks: dict[int, _Track] = {}
        self.count = 0
        """Tracks started so far."""

    def update(
        self,
        time: float,
        boxes: ArrayLike,
        scores: ArrayLike | None = None,
        names: Sequence[str | None] | None = None,
        may_start: Sequence[bool] | None = None,
    ) -> list[int | None]:
        """Take one frame's boxes, x1 y1 x2 y2, and give each an id.

        A box gets None if it has a NaN, or continues no track and is weak or may not start one.
        """
        found = np.array(boxes, np.float64)
        found = found if found.size else found.reshape(0, 4)
        weights = np.ones(len(found)) if scores is None else np.asarray(scores, np.float64)
        names = [None] * len(found) if names is None else names
        if found.shape[1:] != (4,) or not len(found) == len(weights) == len(names):
            raise InputError(
                "expected boxes of shape (n, 4) with n scores and names, but got"
                f" {found.shape}, {len(weights)} and {len(names)}."
            )
        self._tracks = {i: t for i, t in self._tracks.items() if time - t.time <= self._keep}
        valid = np.isfinite(found).all(1)
        found[~valid] = 0
        strong = valid & (weights >= self._min_score)
        matches = self._match(time, found, names, strong, valid & ~strong)

        ids: list[int | None] = [None] * len(found)
        for row, name in enumerate(names):
            track = matches.get(row)
            if track is not None:
                track.move(found[row], time)
            elif strong[row] and (may_start is None or may_start[row]):
                self.count += 1
                track = self._tracks[self.count] = _Track(self.count, found[row], time)
            else:
                continue
            if name is not None:
                track.votes[name] += weights[row]
            ids[row] = track.id
        return ids

    def __contains__(self, track_id: int) -> bool:
        return track_id in self._tracks

    def move(self, track_id: int, time: float, box: Boxes) -> None:
        """Say where a current track is, when it was followed by other means."""
        self._tracks[track_id].move(box, time)

    def name_of(self, track_id: int) -> str | None:
        """The name that a current track's boxes carried most, weighted by their scores."""
        return self._tracks[track_id].name

    def _match(
        self,
        time: float,
        boxes: Boxes,
        names: Sequence[str | None],
        strong: Mask,
        weak: Mask,
    ) -> dict[int, _Track]:
        """Strong boxes by overlap, weak ones by overlap, then strong ones by nearness."""
        tracks = list(self._tracks.values())
        if not tracks or not len(boxes):
            return {}
        ages = np.array([time - track.time for track in tracks])
        shifts = np.array([t.velocity for t in tracks]) * np.minimum(ages, COAST_SECONDS)[:, None]
        expected = np.array([track.box for track in tracks]) + shifts[:, [0, 1, 0, 1]]
        overlap = overlaps(boxes, expected)
        renamed = np.array(names, object)[:, None] != np.array([t.name for t in tracks], object)
        extra = OTHER_NAME_COST * renamed + STALE_COST * (ages / max(self._keep, 1e-9))

        matches: dict[int, _Track] = {}
        free = np.ones(overlap.shape, bool)

        def match(candidates: Mask, allowed: Mask, cost: NDArray[np.float64]) -> None:
            pairs = free & allowed & candidates[:, None]
            # A gain, not a large cost: two poor matches must not outbid a good one.
            gain = np.where(pairs, 1.01 + OTHER_NAME_COST + STALE_COST - cost - extra, 0)
            for row, column in zip(*self._assign(gain, maximize=True), strict=True):
                if pairs[row, column]:
                    matches[row] = tracks[column]
                    free[row] = free[:, column] = False

        match(strong, overlap >= MIN_OVERLAP, 1 - overlap)
        if free.any():  # Most frames leave nothing for the later rounds.
            match(weak, overlap >= MIN_WEAK_OVERLAP, 1 - overlap)
            match(strong, *_nearness(boxes, expected, renamed, overlap > 0))
        return matches


def _nearness(
    boxes: Boxes, expected: Boxes, renamed: Mask, touching: Mask
) -> tuple[Mask, NDArray[np.float64]]:
    """Whether each box could have leapt from each track's place, and how far in its sizes."""
    box_sizes, track_sizes = extents(boxes).max(1)[:, None], extents(expected).max(1)[None]
    larger = np.maximum(box_sizes, track_sizes).clip(1e-9)
    leap = np.linalg.norm(centers(boxes)[:, None] - centers(expected)[None], axis=-1) / larger
    alike = larger <= MAX_SIZE_RATIO * np.minimum(box_sizes, track_sizes)
    # Someone who walks into the picture grows from a head to a body.
    smaller = np.minimum(extents(boxes).prod(1)[:, None], extents(expected).prod(1))
    nested = (intersections(boxes, expected) > smaller / 2) & ~renamed
    return (leap <= MAX_LEAP) & (nested | (alike & (~renamed | touching))), leap


def visible_joints(keypoints: NDArray[np.floating]) -> Mask:
    """Which of (..., 2 or 3) joints are finite, confident and not at exactly (0, 0)."""
    points = keypoints[..., :2]
    confident = (keypoints[..., 2:] >= LEAST_CONFIDENCE).all(-1)
    return np.asarray(np.isfinite(points).all(-1) & points.any(-1) & confident)


def skeleton_boxes(keypoints: ArrayLike) -> Boxes:
    """A box around each of (people, joints, 2 or 3) skeletons; NaN where no joint is visible."""
    joints = np.asarray(keypoints, np.float64)
    if not joints.size:
        return np.empty((0, 4))
    points = np.where(visible_joints(joints)[..., None], joints[..., :2], np.nan)
    low, high = np.fmin.reduce(points, 1), np.fmax.reduce(points, 1)
    # Seen from the side, joints lie nearly on a line, whose box would overlap nothing.
    return grown(np.hstack([low, high]), 0.1)


def track_skeletons(tracker: Tracker, time: float, keypoints: ArrayLike) -> list[int | None]:
    """An id for each of one frame's skeletons; None for one with no visible joint."""
    return tracker.update(time, skeleton_boxes(keypoints))
