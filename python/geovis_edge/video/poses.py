"""Finds one person's joints in each crop, with BlazePose or RTMPose."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.special import expit

from geovis_edge.data.skeleton import Skeleton
from geovis_edge.tracking.boxes import Boxes, centers, extents
from geovis_edge.tracking.tracker import skeleton_boxes
from geovis_edge.video.network import Network
from geovis_edge.video.pictures import IMAGENET, UNIT, Affine, as_planes, cut, in_picture, window

MARGIN = 1.25  # both families were trained on crops this much larger than the body
BUST = (0, 3, 4, 5, 6)  # nose, ears and shoulders, in COCO's order


@dataclass(frozen=True)
class Pose:
    keypoints: NDArray[np.float64]
    """(joints, 3): x and y in the picture, and confidence."""
    next_window: Affine
    """Where to look for this person in the next picture."""
    clear: bool = True
    """The head and shoulders were seen, not guessed."""

    @cached_property
    def box(self) -> Boxes:
        box: Boxes = skeleton_boxes(self.keypoints[None])[0]
        return box


class PoseEstimator(Protocol):
    skeleton: Skeleton

    def window_around(self, box: Boxes) -> Affine:
        """Where to look for a person of whom only the box is known."""

    def __call__(
        self, pictures: Sequence[Image.Image], windows: Sequence[Affine]
    ) -> list[Pose | None]:
        """A pose for each picture's window, or None for one that shows nobody."""


def estimator_for(network: Network) -> PoseEstimator:
    """Tell the family by the file's outputs."""
    if {"landmarks", "presence", "heatmaps"} <= set(network.outputs):
        return BlazePose(network)
    if {"simcc_x", "simcc_y"} <= set(network.outputs):
        return RTMPose(network)
    raise network.unfit("an RTMPose model, with the outputs simcc_x and simcc_y")


class BlazePose:
    """Reads upright square crops around the hips, and says where the next crop should be."""

    SIZE = (256, 256)
    CENTER, TOP = 33, 34
    skeleton = Skeleton.of("coco17")

    def __init__(self, network: Network) -> None:
        self._network = network
        self._joints = [Skeleton.of("mediapipe33").joints.index(j) for j in self.skeleton.joints]

    def window_around(self, box: Boxes) -> Affine:
        return window(centers(box), MARGIN * extents(box).max(), self.SIZE)

    def __call__(
        self, pictures: Sequence[Image.Image], windows: Sequence[Affine]
    ) -> list[Pose | None]:
        crops = [cut(*view, self.SIZE) for view in zip(pictures, windows, strict=True)]
        out = self._network.run_crops(as_planes(crops, UNIT))
        return [
            self._pose(out["landmarks"][i].reshape(-1, 5), out["heatmaps"][i], affine)
            if out["presence"][i, 0] >= 0.5
            else None
            for i, affine in enumerate(windows)
        ]

    def _pose(
        self, landmarks: NDArray[np.float32], heatmaps: NDArray[np.float32], affine: Affine
    ) -> Pose:
        points = in_picture(self._refined(landmarks[:, :2], heatmaps), affine)
        x, y = points[self.TOP] - points[self.CENTER]
        height = 2 * MARGIN * np.hypot(x, y)
        heat = expit(heatmaps[self._joints].max((1, 2)))
        # Visibility is low for any arm on the far side of the body, even one in plain sight.
        confidence = np.maximum(expit(landmarks[self._joints, 3]), heat)
        keypoints = np.column_stack([points[self._joints], confidence])
        following = window(points[self.CENTER], height, self.SIZE, np.arctan2(x, -y))
        # The network's visibility is near 1 even for a face that it imagines; its heat is not.
        return Pose(keypoints, following, clear=np.take(heat, BUST).mean() >= 0.65)

    def _refined(
        self, points: NDArray[np.float32], heatmaps: NDArray[np.float32]
    ) -> NDArray[np.float64]:
        """Move each landmark to the centre of the heat around it, where that is clear."""
        joints, side, _ = heatmaps.shape
        cell = self.SIZE[0] / side
        around = (points // cell).astype(int)[:, None] + np.mgrid[-3:4, -3:4].reshape(2, -1).T
        x, y = around.clip(0, side - 1).transpose(2, 0, 1)
        inside = ((around >= 0) & (around < side)).all(-1)
        heat = expit(heatmaps[np.arange(joints)[:, None], y, x]) * inside
        middle = (around * heat[..., None]).sum(1) / heat.sum(1, keepdims=True).clip(1e-6)
        return np.where(heat.max(1, keepdims=True) >= 0.5, middle * cell, points)


class RTMPose:
    """Classifies each joint's column and row (SimCC)."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._size = width, height = network.size((192, 256))
        # Exports leave the number of joints open, so only a run tells it.
        joints = network.run_crops(np.zeros((1, 3, height, width), np.float32))["simcc_x"].shape[1]
        if joints not in (17, 26, 133):  # a whole-body model starts with COCO's 17
            raise network.unfit("17, 26 or 133 joints")
        self.skeleton = Skeleton.of("halpe26" if joints == 26 else "coco17")

    def window_around(self, box: Boxes) -> Affine:
        width, height = extents(box)
        covering = max(height, width * self._size[1] / self._size[0])
        return window(centers(box), MARGIN * covering, self._size)

    def __call__(
        self, pictures: Sequence[Image.Image], windows: Sequence[Affine]
    ) -> list[Pose | None]:
        crops = [cut(*view, self._size) for view in zip(pictures, windows, strict=True)]
        out = self._network.run_crops(as_planes(crops, IMAGENET))
        axes = [out[name][:, : len(self.skeleton)] for name in ("simcc_x", "simcc_y")]
        points = np.stack([axis.argmax(-1) / axis.shape[-1] for axis in axes], -1) * self._size
        confidences = np.minimum(*(axis.max(-1) for axis in axes)).clip(0, 1)
        return [self._pose(*row) for row in zip(points, confidences, windows, strict=True)]

    def _pose(
        self, points: NDArray[np.float64], confidence: NDArray[np.float32], affine: Affine
    ) -> Pose | None:
        # The legs are often hidden, so the best third of the joints decides.
        if np.quantile(confidence, 2 / 3) < 0.4:
            return None
        keypoints = np.column_stack([in_picture(points, affine), confidence])
        following = self.window_around(skeleton_boxes(keypoints[None])[0])
        return Pose(keypoints, following, clear=np.take(confidence, BUST).mean() >= 0.5)
