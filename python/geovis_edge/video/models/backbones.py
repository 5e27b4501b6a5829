"""ResNet-50 (He et al., 2016) and MobileNetV3-Small (Howard et al., 2019), by timm's names."""

import onnx

from geovis_edge.video.models.graph import Graph, Weights

RESNET_DEPTHS = (3, 4, 6, 3)
MOBILENET_STAGES = ((1, 2), (2, 2), (3, 2), (2, 1), (3, 2))  # blocks, first stride


def resnet_features(graph: Graph, x: str, prefix: str = "") -> str:
    """(batch, 2048, height / 32, width / 32)."""
    x = graph.op("Relu", graph.conv(x, f"{prefix}conv1", f"{prefix}bn1", stride=2))
    x = graph.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, depth in enumerate(RESNET_DEPTHS, 1):
        for index in range(depth):
            block = f"{prefix}layer{stage}.{index}"
            stride = 2 if stage > 1 and index == 0 else 1
            y = graph.op("Relu", graph.conv(x, f"{block}.conv1", f"{block}.bn1"))
            y = graph.op("Relu", graph.conv(y, f"{block}.conv2", f"{block}.bn2", stride))
            y = graph.conv(y, f"{block}.conv3", f"{block}.bn3")
            if index == 0:
                x = graph.conv(x, f"{block}.downsample.0", f"{block}.downsample.1", stride)
            x = graph.op("Relu", graph.op("Add", x, y))
    return x


def build_resnet(weights: Weights) -> onnx.ModelProto:
    """Crops to 2048 pooled features."""
    graph = Graph(weights)
    return _pooled(graph, resnet_features(graph, "crops"), side=224, width=2048)


def build_mobilenet(weights: Weights) -> onnx.ModelProto:
    """Crops to 576 pooled features."""
    graph = Graph(weights)
    x = graph.op("HardSwish", graph.conv("crops", "conv_stem", "bn1", stride=2))
    for stage, (depth, stride) in enumerate(MOBILENET_STAGES):
        activation = "Relu" if stage < 2 else "HardSwish"
        for index in range(depth):
            block = f"blocks.{stage}.{index}"
            y = _inverted_block(graph, x, block, activation, 1 if index else stride)
            x = graph.op("Add", x, y) if index else y
    x = graph.op("HardSwish", graph.conv(x, "blocks.5.0.conv", "blocks.5.0.bn1"))
    return _pooled(graph, x, side=128, width=576)


def _inverted_block(graph: Graph, x: str, block: str, activation: str, stride: int) -> str:
    norms = (f"{block}.bn{index}" for index in (1, 2, 3))
    expands = f"{block}.conv_pwl.weight" in graph.weights
    if expands:
        x = graph.op(activation, graph.conv(x, f"{block}.conv_pw", next(norms)))
    channels = len(graph.weights[f"{block}.conv_dw.weight"])
    x = graph.op(activation, graph.conv(x, f"{block}.conv_dw", next(norms), stride, channels))
    if f"{block}.se.conv_reduce.weight" in graph.weights:
        squeezed = graph.conv(graph.op("GlobalAveragePool", x), f"{block}.se.conv_reduce")
        excited = graph.conv(graph.op("Relu", squeezed), f"{block}.se.conv_expand")
        x = graph.op("Mul", x, graph.op("HardSigmoid", excited, alpha=1 / 6))
    return graph.conv(x, f"{block}.conv_pwl" if expands else f"{block}.conv_pw", next(norms))


def _pooled(graph: Graph, x: str, side: int, width: int) -> onnx.ModelProto:
    graph.op("Flatten", graph.op("GlobalAveragePool", x), output="features")
    return graph.model({"crops": ["batch", 3, side, side]}, {"features": ["batch", width]})
