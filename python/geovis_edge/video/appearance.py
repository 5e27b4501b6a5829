"""A feature vector for each person and object, for models that read appearance."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from geovis_edge.tracking.boxes import Boxes
from geovis_edge.video.network import Network
from geovis_edge.video.pictures import IMAGENET, as_planes


class Appearance(Protocol):
    def __call__(self, picture: Image.Image, boxes: Boxes) -> NDArray[np.float32]:
        """(boxes, width), for one box or more."""


class CropFeatures:
    """The first output of a network that reads RGB crops with ImageNet's normalisation."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._size = network.size((224, 224))

    def __call__(self, picture: Image.Image, boxes: Boxes) -> NDArray[np.float32]:
        crops = [
            picture.crop(tuple(box)).resize(self._size, Image.Resampling.BILINEAR) for box in boxes
        ]
        features, *_ = self._network.run_crops(as_planes(crops, IMAGENET)).values()
        return features.reshape(len(boxes), -1).astype(np.float32)
