"""Made graphs with the published inputs and outputs, whose scores come from the picture."""

import numpy as np
import onnx
import pytest
from PIL import Image

from geovis_edge.errors import ModelError
from geovis_edge.video.detectors import detector_for
from geovis_edge.video.models.graph import Graph
from geovis_edge.video.onnx_network import OnnxNetwork
from geovis_edge.video.pictures import Picture

PICTURE = Picture.of(Image.new("RGB", (1280, 640), (204, 0, 51)))
BOX = [320, 80, 640, 320]
PERSON, CUP = 0, 41


def first_pixel(graph, channel, name="images"):
    return graph.op("GatherND", name, [[0, channel, 0, 0]])


def detect(tmp_path, model):
    onnx.save(model, tmp_path / "detector.onnx")
    found = detector_for(OnnxNetwork(tmp_path / "detector.onnx")).whole(PICTURE)
    return found.names.tolist(), found.scores.round(3).tolist(), found.boxes.round().tolist()


def test_d_fine_and_rt_detr_as_their_authors_export_them(tmp_path):
    graph = Graph({})
    scale = graph.op("Tile", graph.op("Cast", "orig_target_sizes", to=1), [1, 2])
    graph.op("Cast", [[PERSON, CUP, CUP + 4, CUP]], to=1, output="labels")
    graph.op("Mul", [[[0.25, 0.125, 0.5, 0.5]] * 4], scale, output="boxes")
    graph.op("Mul", [[1.0, 0.9, 0.8, 0.1]], first_pixel(graph, 0), output="scores")
    model = graph.model(
        {"images": ["N", 3, 640, 640], "orig_target_sizes": ["N", 2]},
        {"labels": [1, 4], "boxes": [1, 4, 4], "scores": [1, 4]},
    )
    model.graph.input[1].type.tensor_type.elem_type = onnx.TensorProto.INT64
    # The cup that is also called a bowl is one thing; the person who holds it is another.
    assert detect(tmp_path, model) == (["person", "cup"], [0.8, 0.72], [BOX, BOX])


def test_rt_detr_as_transformers_exports_it(tmp_path):
    graph, logits = Graph({}), np.full((1, 1, 80), -9.0)
    logits[0, 0, CUP] = -0.8
    graph.op("Add", logits, first_pixel(graph, 0, "pixel_values"), output="logits")
    graph.op("Identity", [[[0.375, 0.3125, 0.25, 0.375]]], output="pred_boxes")
    outputs = {"logits": [1, 1, 80], "pred_boxes": [1, 1, 4]}
    model = graph.model({"pixel_values": ["N", 3, "H", "W"]}, outputs)
    assert detect(tmp_path, model) == (["cup"], [0.5], [BOX])


@pytest.mark.parametrize("classes", [92, "classes"])
def test_detr_with_every_axis_left_open(tmp_path, classes):
    graph, logits = Graph({}), np.full((1, 1, 92), -30.0)
    logits[0, 0, 47] = 0  # COCO's id of a cup
    graph.op("Add", logits, first_pixel(graph, 0, "pixel_values"), output="logits")
    graph.op("Identity", [[[0.375, 0.3125, 0.25, 0.375]]], output="pred_boxes")
    outputs = {"logits": ["N", "queries", classes], "pred_boxes": ["N", "queries", 4]}
    model = graph.model({"pixel_values": ["N", "channels", "H", "W"]}, outputs)
    assert detect(tmp_path, model) == (["cup"], [1], [BOX])


def yolox(cells, decoded=False):
    graph, rows, objectness = Graph({}), np.zeros((1, cells, 85)), np.zeros((1, cells, 85))
    # At 416 pixels the box's centre is (156, 65): column 9 and row 4 of the stride-16 grid.
    row = 52 * 52 + 4 * 26 + 9
    rows[0, row, :4] = 0.75, 0.0625, np.log(104 / 16), np.log(78 / 16)
    if decoded:
        rows[0, row, :4] = 156, 65, 104, 78
    rows[0, row, 5 + CUP], objectness[0, row, 4] = 1, 1 / 255
    graph.op("Add", rows, graph.op("Mul", objectness, first_pixel(graph, 2)), output="output")
    return graph.model({"images": [1, 3, 416, 416]}, {"output": [1, cells, 85]})


@pytest.mark.parametrize("decoded", [False, True])
def test_yolox_reads_letterboxed_bgr(tmp_path, decoded):
    assert detect(tmp_path, yolox(3549, decoded)) == (["cup"], [0.8], [BOX])


def test_another_family_is_refused_with_its_shapes(tmp_path):
    with pytest.raises(ModelError, match=r"expected YOLOX's .*3549.* gives .*3000"):
        detect(tmp_path, yolox(3000))


def test_a_damaged_or_missing_file_is_named(tmp_path):
    (tmp_path / "bad.onnx").write_text("version https://git-lfs")
    with pytest.raises(ModelError, match=r"bad\.onnx is not a usable ONNX file"):
        OnnxNetwork(tmp_path / "bad.onnx")
    with pytest.raises(ModelError, match="no file"):
        OnnxNetwork(tmp_path / "absent.onnx")
