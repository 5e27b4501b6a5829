import numpy as np
import onnx
import pytest
from PIL import Image
from tests.video.scenes import BODY, write_video

from geovis_edge.errors import ModelError
from geovis_edge.video import read_video
from geovis_edge.video.lite_network import LiteNetwork
from geovis_edge.video.models.graph import Graph
from geovis_edge.video.networks import Networks
from geovis_edge.video.pictures import Picture, covering, in_picture
from geovis_edge.video.planes import as_picture
from geovis_edge.video.poses import Place
from geovis_edge.video.recording import Recording
from geovis_edge.video.source import Source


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


def one_stage(tmp_path, form):
    """One person, whose score is the red in the picture's middle, twice over but for RTMO."""
    graph = Graph({})
    # A 1280 x 640 picture is halved. YOLO-pose centres it, RTMO does not.
    top = 0 if form == "rtmo" else 160
    joints = np.column_stack([100 + 80 * BODY[:, 0], top + 50 + 200 * BODY[:, 1], np.full(17, 0.9)])
    red = graph.op("GatherND", "images", [[0, 2 if form == "rtmo" else 0, top + 160, 320]])
    box = [140, top + 150, 80, 200] if form == "v8" else [100, top + 50, 180, top + 250]
    rest = {"rtmo": [], "v8": joints.ravel(), "end2end": [0, *joints.ravel()]}[form]
    rows = np.array([[[*box, 0, *rest]] * 2], float)
    scored = np.zeros_like(rows)
    scored[..., 4] = [1 / 255, 0] if form == "rtmo" else [1, 0.9]
    name, order = "dets" if form == "rtmo" else "output0", [0, 2, 1] if form == "v8" else [0, 1, 2]
    result = graph.op("Add", rows, graph.op("Mul", scored, red))
    graph.op("Transpose", result, perm=order, output=name)
    outputs = {name: ["N", "a", "b"]}
    if form == "rtmo":
        graph.op("Identity", np.array([[joints] * 2]), output="keypoints")
        outputs["keypoints"] = ["N", "a", 17, 3]
    onnx.save(graph.model({"images": [1, 3, 640, 640]}, outputs), tmp_path / "pose.onnx")
    return tmp_path / "pose.onnx"


@pytest.mark.parametrize("form", ["v8", "end2end", "rtmo"])
def test_a_one_stage_file_needs_no_detector(tmp_path, form):
    pictures = np.full((8, 640, 1280, 3), (230, 0, 0), np.uint8)
    pictures[1::2, 200:400, 240:320] = 255
    clip = write_video(tmp_path / "a.mp4", [*pictures, *np.zeros_like(pictures[:2])])
    tracks = read_video(clip, pose=one_stage(tmp_path, form), objects=False, models=tmp_path / "no")
    frames = list(tracks)
    assert [frame.person_ids for frame in frames] == [[]] + [[1]] * 7 + [[]] * 2
    np.testing.assert_allclose(frames[5].keypoints[0, :, :2], (200, 100) + BODY * (160, 400))


@pytest.mark.parametrize("name", ["yolox_nano.onnx", "damaged.tflite"])
def test_another_kind_of_file_is_refused(shared_data, models_folder, tmp_path, name):
    (tmp_path / "damaged.tflite").write_text("version https://git-lfs")
    with pytest.raises(ModelError, match=rf"{name}.* (expected RTMPose|neither MoveNet)"):
        opened((tmp_path if "tflite" in name else models_folder) / name)


def test_movenet_cut_at_its_heads_agrees_with_the_published_graph(shared_data, models_folder):
    file = next(models_folder.glob("movenet*"))
    source = Source.of(shared_data / "falls" / "s1-fall-13.mp4")
    picture = as_picture(next(iter(Recording(source, 1)))[1], (640, 480))
    box = np.array([230.0, 0, 420, 470])
    [pose] = opened(file)(picture, [Place(box, at_rest=False)], box[None])
    square = covering(box, (192, 192), 1.2)
    [[published]] = LiteNetwork(file.read_bytes()).run(picture.cut(square, (192, 192)))
    gaps = np.hypot(*(pose.keypoints[:, :2] - in_picture(192 * published[:, 1::-1], square)).T)
    assert np.median(gaps) < 0.02 * 470


def test_a_hand_model_is_refused(tmp_path):
    with pytest.raises(ModelError, match="17, 26 or 133 joints"):
        rtmpose(tmp_path, 21, 1)
