"""BlazePose's landmark network (Bazarevsky et al., 2020)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from geovis_edge.data.skeleton import Skeleton
from geovis_edge.tracking.boxes import Boxes, extents
from geovis_edge.video.lite_network import LiteNetwork
from geovis_edge.video.pictures import Affine, Picture, Pixels, covering, in_picture, window
from geovis_edge.video.poses import BUST, Place, Pose, cut_alone

SIZE = (256, 256)
MARGIN = 1.25  # it was trained on crops this much larger than the body
CENTER, TOP = 33, 34
STANDING_SHAPE = 2.6  # a whole body's height over its width
OUTPUTS = ("Identity", "Identity_1", "Identity_3")  # landmarks, presence, heatmaps


class BlazePose:
    """Reads upright square crops around the hips, and says where the next crop should be."""

    skeleton = Skeleton.of("coco17")

    def __init__(self, content: bytes) -> None:
        self._network = LiteNetwork(content)
        names = [output["name"] for output in self._network.outputs]
        self._outputs = [names.index(name) for name in OUTPUTS]
        self._joints = [Skeleton.of("mediapipe33").joints.index(j) for j in self.skeleton.joints]

    def __call__(
        self, picture: Picture, places: Sequence[Place], crowd: Boxes
    ) -> list[Pose | None]:
        return [self._find(picture, place, crowd) for place in places]

    def _find(self, picture: Picture, place: Place, crowd: Boxes) -> Pose | None:
        box, earlier, _ = place

        def look(affine: Affine | None) -> Pose | None:
            assert affine is not None
            return self._pose(cut_alone(picture, affine, SIZE, box, crowd), affine)

        if earlier and (pose := look(earlier.next_window)):
            return pose
        # The box may hold a whole body, or only its top.
        whole = box.copy()
        whole[3] = box[1] + STANDING_SHAPE * extents(box)[0]
        guesses = [box, whole] if whole[3] > box[3] else [box]
        rough = filter(None, (look(covering(guess, SIZE, MARGIN)) for guess in guesses))
        best = max(rough, key=lambda pose: pose.score, default=None)
        # A crop around a box is only roughly placed, so look again where the pose says.
        return best and (look(best.next_window) or best)

    def _pose(self, crop: Pixels, affine: Affine) -> Pose | None:
        results = self._network.run(crop / np.float32(255))
        values, presence, heatmaps = (results[index] for index in self._outputs)
        if presence[0] < 0.5:
            return None
        landmarks, heatmaps = values.reshape(-1, 5), heatmaps.transpose(2, 0, 1)
        points = in_picture(_refined(landmarks[:, :2], heatmaps), affine)
        x, y = points[TOP] - points[CENTER]
        heat = expit(heatmaps[self._joints].max((1, 2)))
        # Visibility is low for any arm on the far side of the body, even one in plain sight.
        confidence = np.maximum(expit(landmarks[self._joints, 3]), heat)
        keypoints = np.column_stack([points[self._joints], confidence])
        following = window(points[CENTER], 2 * MARGIN * np.hypot(x, y), SIZE, np.arctan2(x, -y))
        # The network's visibility is near 1 even for a face that it imagines; its heat is not.
        return Pose(keypoints, following, clear=heat[BUST].mean() >= 0.65)


def _refined(points: NDArray[np.float32], heatmaps: NDArray[np.float32]) -> NDArray[np.float64]:
    """Move each landmark to the centre of the heat around it, where that is clear."""
    joints, side, _ = heatmaps.shape
    cell = SIZE[0] / side
    around = (points // cell).astype(int)[:, None] + np.mgrid[-3:4, -3:4].reshape(2, -1).T
    x, y = around.clip(0, side - 1).transpose(2, 0, 1)
    inside = ((around >= 0) & (around < side)).all(-1)
    heat = expit(heatmaps[np.arange(joints)[:, None], y, x]) * inside
    middle = (around * heat[..., None]).sum(1) / heat.sum(1, keepdims=True).clip(1e-6)
    return np.where(heat.max(1, keepdims=True) >= 0.5, middle * cell, points)
