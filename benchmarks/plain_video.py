"""The peer for video input: YOLOX on every frame, ByteTrack, and MoveNet on every box.

It needs: pip install opencv-python-headless "supervision==0.27.0"
"""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import supervision as sv
from ai_edge_litert.interpreter import Interpreter

from geovis_edge.data.frame import Frame
from geovis_edge.runtime.onnxruntime_import import import_onnxruntime
from geovis_edge.video.models.store import model_file
from geovis_edge.video.movenet import CONFIDENCE
from geovis_edge.video.sampler import Sampler

SIDE, CROP = 416, 192


class PlainPipeline:
    def __init__(self) -> None:
        cv2.setNumThreads(1)
        runtime = import_onnxruntime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1
        self._yolox = runtime.InferenceSession(str(model_file("yolox-nano")), options)
        self._movenet = Interpreter(str(model_file("movenet")), num_threads=1)
        self._movenet.allocate_tensors()
        grids = [np.mgrid[: SIDE // s, : SIDE // s, s : s + 1].reshape(3, -1) for s in (8, 16, 32)]
        self._cells = np.hstack(grids)[[1, 0, 2]].T

    def frames(self, video: Path, rate: float) -> Iterator[Frame]:
        capture = cv2.VideoCapture(str(video), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
        fps, index = capture.get(cv2.CAP_PROP_FPS), -1
        sampler, tracker = Sampler(rate, fps), sv.ByteTrack(frame_rate=round(min(rate, fps)))
        while capture.grab():
            if sampler.wants((index := index + 1) / fps):
                picture = capture.retrieve()[1]
                people = tracker.update_with_detections(self._detect(picture))
                joints = [self._pose(picture, box) for box in people.xyxy]
                yield Frame(index / fps, np.reshape(joints, (-1, 17, 3)), people.tracker_id)

    def _detect(self, picture: np.ndarray) -> sv.Detections:
        scale = SIDE / max(picture.shape)
        small = cv2.resize(picture, None, fx=scale, fy=scale)
        planes = np.full((1, 3, SIDE, SIDE), 114, np.float32)
        planes[0, :, : small.shape[0], : small.shape[1]] = small.transpose(2, 0, 1)
        [[rows]] = self._yolox.run(None, {"images": planes})
        scores = rows[:, 4] * rows[:, 5]
        rows, cells, scores = (each[scores > 0.1] for each in (rows, self._cells, scores))
        middle, half = (rows[:, :2] + cells[:, :2]), np.exp(rows[:, 2:4]) / 2
        boxes = np.hstack([middle - half, middle + half]) * cells[:, 2:] / scale
        return sv.Detections(boxes, confidence=scores).with_nms(0.45, class_agnostic=True)

    def _pose(self, picture: np.ndarray, box: np.ndarray) -> np.ndarray:
        side = 1.25 * max(box[2:] - box[:2])
        corner = (box[:2] + box[2:] - side) / 2
        affine = np.column_stack([np.eye(2), -corner]) * CROP / side
        crop = cv2.cvtColor(cv2.warpAffine(picture, affine, (CROP, CROP)), cv2.COLOR_BGR2RGB)
        self._movenet.set_tensor(self._movenet.get_input_details()[0]["index"], crop[None])
        self._movenet.invoke()
        y, x, score = self._movenet.get_tensor(self._movenet.get_output_details()[0]["index"]).T
        return np.hstack(
            [corner + side * np.hstack([x, y])[..., 0], np.interp(score[..., 0], *CONFIDENCE)]
        )
