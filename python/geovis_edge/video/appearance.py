"""A feature vector for each person and object, for models that read appearance."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from geovis_edge.tracking.boxes import Boxes
from geovis_edge.video.onnx_network import OnnxNetwork
from geovis_edge.video.pictures import IMAGENET, Picture, normalised, stretch


class Appearance(Protocol):
    """A user's own."""

    def __call__(self, picture: Image.Image, boxes: Boxes) -> NDArray[np.float32]:
        """(boxes, width), for one box or more."""


def crop_features(network: OnnxNetwork, picture: Picture, boxes: Boxes) -> NDArray[np.float32]:
    """The first output of a network that reads RGB crops with ImageNet's normalisation."""
    size = network.size((224, 224))
    crops = np.array([picture.cut(stretch(box, size), size, planar=True) for box in boxes])
    features, *_ = network.run_crops(normalised(crops, IMAGENET)).values()
    return features.reshape(len(boxes), -1).astype(np.float32)
