"""Pose networks that find everyone at once: Ultralytics' YOLO-pose, and RTMO."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geovis_edge.data.skeleton import Skeleton
from geovis_edge.video.detectors import Detections, corners, distinct, letterboxed
from geovis_edge.video.onnx_network import OnnxNetwork
from geovis_edge.video.pictures import RAW, UNIT, Picture, boxes_in_picture, in_picture, normalised

JOINT_VALUES = 17 * 3
EXPECTED = (
    "RTMPose (simcc_x, simcc_y), RTMO (dets, keypoints) or YOLO-pose ((1, 56, cells) or"
    " (1, people, 57)), with COCO's 17 joints"
)


class OneStage:
    skeleton = Skeleton.of("coco17")

    def __init__(self, network: OnnxNetwork) -> None:
        self._network, self._size = network, network.size((640, 640))
        self._rtmo = {"dets", "keypoints"} <= set(network.outputs)
        if len(network.inputs) != 1 or not (self._rtmo or len(network.outputs) == 1):
            raise network.unfit(EXPECTED)
        # Exports may leave their outputs' shapes open, so only a run tells them.
        self(Picture.of(np.zeros((8, 8, 3), np.uint8)))

    def __call__(self, picture: Picture) -> Detections:
        pixels, affine = letterboxed(picture, self._size, centered=not self._rtmo)
        boxes, scores, joints = self._run_rtmo(pixels) if self._rtmo else self._run_yolo(pixels)
        found = distinct(boxes, scores, np.zeros(len(boxes)), keypoints=joints.reshape(-1, 17, 3))
        assert found.keypoints is not None
        found.keypoints[..., :2] = in_picture(found.keypoints[..., :2], affine)
        return replace(found, boxes=boxes_in_picture(found.boxes, affine))

    def _run_rtmo(self, pixels: NDArray[np.uint8]) -> tuple[NDArray[Any], ...]:
        out = self._network.run(normalised(pixels[:, ::-1], RAW))
        if out["keypoints"].shape[2:] != (17, 3) or out["dets"].shape[2:] != (5,):
            raise self._network.unfit(EXPECTED)
        return out["dets"][0, :, :4], out["dets"][0, :, 4], out["keypoints"][0]

    def _run_yolo(self, pixels: NDArray[np.uint8]) -> tuple[NDArray[Any], ...]:
        [out] = self._network.run(normalised(pixels, UNIT)).values()
        if out.shape[2:] == (6 + JOINT_VALUES,):  # needs no suppression: corners, score, class
            return out[0, :, :4], out[0, :, 4], out[0, :, 6:]
        if out.ndim == 3 and out.shape[1] == 5 + JOINT_VALUES:  # centre, size, score
            return corners(out[0, :4].T), out[0, 4], out[0, 5:].T
        raise self._network.unfit(EXPECTED)
