"""RTMPose (Jiang et al., 2023), which classifies each joint's column and row."""

from collections.abc import Sequence

import numpy as np

from geovis_edge.data.skeleton import Skeleton
from geovis_edge.tracking.boxes import Boxes
from geovis_edge.video.onnx_network import OnnxNetwork
from geovis_edge.video.pictures import IMAGENET, Picture, covering, in_picture, normalised
from geovis_edge.video.poses import BUST, Place, Pose

MARGIN = 1.25  # it was trained on crops this much larger than the box


class RTMPose:
    def __init__(self, network: OnnxNetwork) -> None:
        self._network = network
        self._size = width, height = network.size((192, 256))
        # Exports leave the number of joints open, so only a run tells it.
        joints = network.run_crops(np.zeros((1, 3, height, width), np.float32))["simcc_x"].shape[1]
        if joints not in (17, 26, 133):  # a whole-body model starts with COCO's 17
            raise network.unfit("17, 26 or 133 joints")
        self.skeleton = Skeleton.of("halpe26" if joints == 26 else "coco17")

    def __call__(
        self, picture: Picture, places: Sequence[Place], crowd: Boxes
    ) -> list[Pose | None]:
        windows = [covering(place.box, self._size, MARGIN) for place in places]
        crops = np.array([picture.cut(window, self._size, planar=True) for window in windows])
        out = self._network.run_crops(normalised(crops, IMAGENET))
        axes = [out[name][:, : len(self.skeleton)] for name in ("simcc_x", "simcc_y")]
        points = np.stack([axis.argmax(-1) / axis.shape[-1] for axis in axes], -1) * self._size
        confidences = np.minimum(*(axis.max(-1) for axis in axes)).clip(0, 1)
        return [
            Pose(np.column_stack([in_picture(xy, window), sure]), clear=sure[BUST].mean() >= 0.5)
            for xy, sure, window in zip(points, confidences, windows, strict=True)
        ]
