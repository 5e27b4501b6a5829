"""DETR (Carion et al., 2020), by the weight names of Hugging Face's checkpoint."""

import numpy as np
import onnx

from geovis_edge.video.models.backbones import resnet_features
from geovis_edge.video.models.graph import Graph, Weights

WIDTH, HEADS, LAYERS = 256, 8, 6


def build_detr(weights: Weights) -> onnx.ModelProto:
    """One picture of any size to 100 class logits and boxes."""
    graph = Graph(weights)
    features = resnet_features(graph, "pixel_values", "model.backbone.conv_encoder.model.")
    features = graph.conv(features, "model.input_projection")
    places = _sine_positions(graph, features)
    memory = graph.op("Transpose", graph.op("Reshape", features, [1, WIDTH, -1]), perm=[0, 2, 1])
    for index in range(LAYERS):
        layer = f"model.encoder.layers.{index}"
        placed = graph.op("Add", memory, places)
        memory = _attention(graph, f"{layer}.self_attn", memory, placed, placed, memory)
        memory = _feed_forward(graph, layer, memory)

    keys = graph.op("Add", memory, places)
    queries = weights["model.query_position_embeddings.weight"][None]
    x = graph.op("Identity", np.zeros_like(queries))
    for index in range(LAYERS):
        layer = f"model.decoder.layers.{index}"
        placed = graph.op("Add", x, queries)
        x = _attention(graph, f"{layer}.self_attn", x, placed, placed, x)
        x = _attention(graph, f"{layer}.encoder_attn", x, graph.op("Add", x, queries), keys, memory)
        x = _feed_forward(graph, layer, x)
    x = graph.layer_norm(x, "model.decoder.layernorm")

    graph.op("Identity", graph.linear(x, "class_labels_classifier"), output="logits")
    for index in range(2):
        x = graph.op("Relu", graph.linear(x, f"bbox_predictor.layers.{index}"))
    graph.op("Sigmoid", graph.linear(x, "bbox_predictor.layers.2"), output="pred_boxes")
    return graph.model(
        {"pixel_values": [1, 3, "height", "width"]},
        {"logits": [1, 100, 92], "pred_boxes": [1, 100, 4]},
    )


def _sine_positions(graph: Graph, features: str) -> str:
    """(1, cells, WIDTH): the row's waves in the first half, the column's in the second."""
    channel = np.arange(WIDTH) % (WIDTH // 2)
    frequency = 2 * np.pi / 10000 ** (channel // 2 * 4 / WIDTH)
    phase = channel % 2 * np.pi / 2
    sizes = graph.op("Cast", graph.op("Shape", features), to=onnx.TensorProto.FLOAT)
    waves = []
    for half, shape in enumerate(([-1, 1, 1], [1, -1, 1])):
        cells = graph.op("Gather", sizes, 2 + half)
        steps = graph.op("Div", graph.op("Range", 1.0, graph.op("Add", cells, 0.5), 1.0), cells)
        own = np.arange(WIDTH) // (WIDTH // 2) == half
        angle = graph.op("Mul", graph.op("Reshape", steps, shape), frequency * own)
        waves.append(graph.op("Sin", graph.op("Add", angle, phase * own)))
    return graph.op("Reshape", graph.op("Add", *waves), [1, -1, WIDTH])


def _attention(graph: Graph, name: str, x: str, query: str, key: str, value: str) -> str:
    def heads(rows: str, projection: str, order: list[int]) -> str:
        projected = graph.linear(rows, f"{name}.{projection}_proj")
        split = graph.op("Reshape", projected, [1, -1, HEADS, WIDTH // HEADS])
        return graph.op("Transpose", split, perm=order)

    scaled = graph.op("Mul", heads(query, "q", [0, 2, 1, 3]), (WIDTH // HEADS) ** -0.5)
    shares = graph.op("Softmax", graph.op("MatMul", scaled, heads(key, "k", [0, 2, 3, 1])))
    mixed = graph.op("MatMul", shares, heads(value, "v", [0, 2, 1, 3]))
    joined = graph.op("Reshape", graph.op("Transpose", mixed, perm=[0, 2, 1, 3]), [1, -1, WIDTH])
    result = graph.op("Add", x, graph.linear(joined, f"{name}.out_proj"))
    return graph.layer_norm(result, f"{name}_layer_norm")


def _feed_forward(graph: Graph, layer: str, x: str) -> str:
    hidden = graph.op("Relu", graph.linear(x, f"{layer}.fc1"))
    result = graph.op("Add", x, graph.linear(hidden, f"{layer}.fc2"))
    return graph.layer_norm(result, f"{layer}.final_layer_norm")
