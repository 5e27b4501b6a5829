"""Opens the networks of the pipeline's stages, by name or from a file."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from geovis_edge.errors import ModelError
from geovis_edge.formats.atomic import PathLike
from geovis_edge.tracking.boxes import Boxes
from geovis_edge.video.appearance import Appearance, crop_features
from geovis_edge.video.blazepose import BlazePose
from geovis_edge.video.detectors import Detector, DetectorNetwork, detector_for
from geovis_edge.video.lite_network import without_greeting
from geovis_edge.video.models.store import model_file
from geovis_edge.video.movenet import HEADS, MoveNet
from geovis_edge.video.networks import NETWORK_NAMES
from geovis_edge.video.one_stage import OneStage
from geovis_edge.video.onnx_network import OnnxNetwork, gpu_providers
from geovis_edge.video.pictures import Picture
from geovis_edge.video.poses import PoseEstimator, PoseNetwork, UsersPoses
from geovis_edge.video.rtmpose import RTMPose

Describe = Callable[[Picture, Boxes], NDArray[np.float32]]
Stage = TypeVar("Stage")

logger = logging.getLogger(__name__)
_loading = threading.Lock()  # cameras that start together download and open each file once


@dataclass(frozen=True)
class Stages:
    detector: DetectorNetwork | None
    """None where a one-stage pose network finds the people, and no objects are wanted."""
    pose: PoseNetwork | OneStage
    appearance: Describe | None = None


class StageLoader:
    """Opens each file once."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._opened: dict[tuple[Any, Path], Any] = {}
        self._unreachable = False

    def load(
        self,
        detector: Detector | PathLike | None = None,
        pose: PoseEstimator | PathLike | None = None,
        appearance: Appearance | PathLike | None = None,
        folder: PathLike | None = None,
        objects: bool = True,
    ) -> Stages:
        with _loading:
            poses = (
                UsersPoses(pose)
                if callable(pose)
                else self._open(_pose_network, self._file("pose", pose, folder))
            )
            boxes = None
            describe: Describe | None = None
            if callable(detector):
                boxes = DetectorNetwork(lambda picture: detector(picture.image()))
            elif objects or not isinstance(poses, OneStage):
                boxes = self._open(_detector_network, self._file("detector", detector, folder))
            if callable(appearance):
                describe = partial(_users_features, appearance)
            elif appearance is not None:
                describe = self._open(_features, self._file("appearance", appearance, folder))
            return Stages(boxes, poses, describe)

    def _open(self, opener: Callable[[Path, int], Stage], file: Path) -> Stage:
        if (key := (opener, file.resolve())) not in self._opened:
            self._opened[key] = opener(file, self._threads)
        stage: Stage = self._opened[key]
        return stage

    def _file(self, stage: str, choice: PathLike | None, folder: PathLike | None) -> Path:
        name = str(choice or "auto")
        if name not in NETWORK_NAMES[stage]:
            if not Path(name).is_file():
                names = ", ".join(NETWORK_NAMES[stage])
                raise ModelError(f"the {stage} is {names} or a file, but there is no file {name}.")
            return Path(name)
        if name != "auto":
            return model_file(name, folder)
        detr = "detr" if gpu_providers() else "detr-int8"
        best, other = ("movenet", "blazepose") if stage == "pose" else ("yolox-nano", detr)
        try:
            return model_file(best, folder, fetch=not self._unreachable)
        except ModelError as error:
            if not self._unreachable:
                reason = str(error).partition("\n")[0].rstrip(".")
                logger.warning(
                    "Taking DETR and BlazePose, which are slower, where YOLOX and MoveNet are"
                    " missing: %s.",
                    reason,
                )
            self._unreachable = True
        return model_file(other, folder)


def _detector_network(file: Path, threads: int) -> DetectorNetwork:
    return detector_for(OnnxNetwork(file, threads))


def _pose_network(file: Path, threads: int) -> PoseNetwork | OneStage:
    """Tell the family by the file's outputs."""
    if file.suffix.lower() == ".tflite":
        content = file.read_bytes()
        try:
            with without_greeting():
                return MoveNet(content) if HEADS[0] in content else BlazePose(content)
        except Exception as error:  # a damaged flatbuffer fails in many ways
            raise ModelError(f"{file} is neither MoveNet SinglePose nor BlazePose.") from error
    network = OnnxNetwork(file, threads)
    return RTMPose(network) if {"simcc_x", "simcc_y"} <= set(network.outputs) else OneStage(network)


def _features(file: Path, threads: int) -> Describe:
    return partial(crop_features, OnnxNetwork(file, threads))


def _users_features(appearance: Appearance, picture: Picture, boxes: Boxes) -> NDArray[np.float32]:
    return appearance(picture.image(), boxes)
