"""What a pose network is asked and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from geovis_edge._engine import LEAST_CONFIDENCE
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.tracking.boxes import Boxes
from geovis_edge.video.pictures import Affine, Picture, Pixels, Size, boxes_in_picture, inverse

CROWD = 5  # from so many people on, each gets less of the networks
BUST = [0, 3, 4, 5, 6]  # nose, ears and shoulders, in COCO's order
TRUNK = np.eye(17)[[5, 11]] / 2 + np.eye(17)[[6, 12]] / 2


@dataclass(frozen=True)
class Pose:
    keypoints: NDArray[np.float64]
    """(joints, 3): x and y in the picture, and confidence."""
    next_window: Affine | None = None
    """Where to look for this person in the next picture."""
    clear: bool = True
    """The head and shoulders were seen, not guessed."""

    @cached_property
    def score(self) -> float:
        """The mean confidence of the better half of the joints, since the legs are often hidden."""
        ranked = sorted(self.keypoints[:, 2].tolist())[len(self.keypoints) // 2 :]
        return float(sum(ranked) / len(ranked))

    @cached_property
    def trunk(self) -> list[list[float]]:
        """The middles of the shoulders and of the hips."""
        middles: list[list[float]] = (TRUNK @ self.keypoints[:17, :2]).tolist()
        return middles

    @cached_property
    def box(self) -> Boxes:
        """Around the joints that count, with room for the flesh and the top of the head."""
        rows = self.keypoints.tolist()
        xs, ys, _ = zip(*([row for row in rows if row[2] >= LEAST_CONFIDENCE] or rows), strict=True)
        margin = 0.07 * max(max(xs) - min(xs), max(ys) - min(ys))
        return np.array([min(xs) - margin, min(ys) - margin, max(xs) + margin, max(ys) + margin])


class Place(NamedTuple):
    """Where someone should be."""

    box: Boxes
    earlier: Pose | None = None
    """Their pose in the picture before."""
    at_rest: bool = True


def cut_alone(picture: Picture, affine: Affine, size: Size, box: Boxes, crowd: Boxes) -> Pixels:
    """A crop in which the others' boxes are grey, since a network mixes up the bodies in it."""
    crop = picture.cut(affine, size)
    left, top, right, bottom = box.tolist()
    reach = 0.5 * max(right - left, bottom - top)
    near = [
        [x1, y1, x2, y2]
        for x1, y1, x2, y2 in crowd.tolist()
        if x1 < right + reach and x2 > left - reach and y1 < bottom + reach and y2 > top - reach
        if [x1, y1, x2, y2] != [left, top, right, bottom]
    ]
    if not near:
        return crop
    boxes = boxes_in_picture(np.array([box, *near]), inverse(affine)).clip(0, size * 2).astype(int)
    own, *others = (np.s_[top:bottom, left:right] for left, top, right, bottom in boxes.tolist())
    kept = crop[own].copy()
    for other in others:
        crop[other] = 128
    crop[own] = kept
    return crop


class PoseNetwork(Protocol):
    skeleton: Skeleton

    def __call__(
        self, picture: Picture, places: Sequence[Place], crowd: Boxes
    ) -> list[Pose | None]:
        """A pose for each place, or None for one that shows nobody. `crowd` is everyone's box."""


class PoseEstimator(Protocol):
    """A user's own."""

    skeleton: Skeleton

    def window_around(self, box: Boxes) -> Affine:
        """Where to look for a person of whom only the box is known."""

    def __call__(
        self, pictures: Sequence[Image.Image], windows: Sequence[Affine]
    ) -> list[Pose | None]:
        """A pose for each picture's window, or None for one that shows nobody."""


class UsersPoses:
    def __init__(self, estimator: PoseEstimator) -> None:
        self._estimator, self.skeleton = estimator, estimator.skeleton

    def __call__(
        self, picture: Picture, places: Sequence[Place], crowd: Boxes
    ) -> list[Pose | None]:
        windows = [
            self._estimator.window_around(box)
            if earlier is None or earlier.next_window is None
            else earlier.next_window
            for box, earlier, _ in places
        ]
        return self._estimator([picture.image()] * len(windows), windows)
