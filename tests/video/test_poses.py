import numpy as np
import onnx
import pytest
from PIL import Image

from geovis_edge.errors import ModelError
from geovis_edge.video.models.graph import Graph
from geovis_edge.video.networks import Networks
from geovis_edge.video.pictures import Picture
from geovis_edge.video.poses import Place


def opened(pose):
    return Networks(1).stages(print, pose).pose


def rtmpose(tmp_path, joints, batch):
    """RTMPose's inputs and outputs; every joint is where the crop is reddest."""
    graph = Graph({})
    red = graph.op("Gather", "input", [0], axis=1)
    for name, across in (("simcc_x", 2), ("simcc_y", 3)):
        profile = graph.op("ReduceMax", red, axes=[across], keepdims=0)
        graph.op("Resize", profile, "", [1.0, joints, 2.0], output=name)
    outputs = {"simcc_x": [batch, "joints", 384], "simcc_y": [batch, "joints", 512]}
    onnx.save(graph.model({"input": [batch, 3, 256, 192]}, outputs), tmp_path / "pose.onnx")
    return opened(tmp_path / "pose.onnx")


@pytest.mark.parametrize(
    ("joints", "batch", "layout"), [(17, "N", "coco17"), (26, 1, "halpe26"), (133, 2, "coco17")]
)
def test_rtmpose_joints_come_back_in_the_picture(tmp_path, joints, batch, layout):
    estimator, picture = rtmpose(tmp_path, joints, batch), Image.new("RGB", (900, 400))
    for x, y in (120, 90), (700, 300):
        picture.paste("red", (x - 1, y - 1, x + 2, y + 2))
    boxes = np.array([[80, 40, 180, 240], [350, 40, 450, 240], [600, 250, 800, 350]], float)
    first, nobody, second = estimator(Picture.of(picture), list(map(Place, boxes)), boxes)
    assert estimator.skeleton.name == layout
    assert nobody.score == 0
    for pose, place in (first, [120, 90, 1]), (second, [700, 300, 1]):
        np.testing.assert_allclose(pose.keypoints, [place] * len(estimator.skeleton), atol=2)


def test_a_hand_model_is_refused(tmp_path):
    with pytest.raises(ModelError, match="17, 26 or 133 joints"):
        rtmpose(tmp_path, 21, 1)
