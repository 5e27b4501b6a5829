"""An int8 form of the detector's convolutions, for CPUs."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import onnx
from PIL import Image, ImageDraw, ImageFilter

from geovis_edge.runtime.onnxruntime_import import import_onnxruntime
from geovis_edge.video.pictures import IMAGENET, normalised


def quantize(model: onnx.ModelProto) -> onnx.ModelProto:
    """Calibrate on drawn pictures, so that no photograph is needed and no scene is favoured."""
    import_onnxruntime()
    from onnxruntime.quantization import QuantType, quantize_static

    name = model.graph.input[0].name
    drawn = (np.array(each.split()) for each in _dead_leaves(8))
    batches = ({name: normalised(pixels[None], IMAGENET)} for pixels in drawn)
    nodes = list(model.graph.node)
    last_convolution = max(i for i, node in enumerate(nodes) if node.op_type == "Conv")
    with TemporaryDirectory() as folder, _without_advice():
        path = Path(folder) / "int8.onnx"
        quantize_static(
            model,
            path,
            SimpleNamespace(get_next=lambda: next(batches, None)),
            op_types_to_quantize=["Conv", "Relu", "Add", "MaxPool"],
            nodes_to_quantize=[node.name for node in nodes[:last_convolution]],
            per_channel=True,
            reduce_range=True,  # 8-bit weights overflow AVX2's 16-bit sums
            activation_type=QuantType.QUInt8,
        )
        return onnx.load(path)


@contextmanager
def _without_advice() -> Iterator[None]:
    """The quantiser warns through the root logger, and would give it a handler for good."""
    root, sink = logging.getLogger(), logging.NullHandler()
    root.addHandler(sink)
    try:
        yield
    finally:
        root.removeHandler(sink)


def _dead_leaves(count: int) -> Iterator[Image.Image]:
    """Heaps of shapes of all sizes, whose statistics resemble a photograph's."""
    random = np.random.default_rng(0)
    for _ in range(count):
        picture = Image.new("RGB", (256, 256), "gray")
        draw = ImageDraw.Draw(picture)
        for radius in np.sort(3 / random.uniform(0.001, 1, 600) ** 0.5)[::-1]:
            center, reach = random.uniform(0, 256, 2), radius * random.uniform(0.3, 1.7, 2)
            color = (random.uniform(0, 255) + random.normal(0, 30, 3)).clip(0, 255)
            shape = draw.ellipse if random.random() < 0.5 else draw.rectangle
            shape([*(center - reach), *(center + reach)], tuple(color.astype(int)))
        yield picture.filter(ImageFilter.GaussianBlur(0.6))
