"""Writes an ONNX graph around named weights."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

Weights = Mapping[str, NDArray[Any]]
Shapes = Mapping[str, Sequence[int | str]]


class Graph:
    """Each call adds nodes and returns the name of their result."""

    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def op(self, kind: str, *inputs: Any, output: str | None = None, **attributes: Any) -> str:
        """One operator. An input that is not a name becomes a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = output or f"{kind}_{len(self._nodes)}"
        self._nodes.append(onnx.helper.make_node(kind, names, [output], output, **attributes))
        return output

    def conv(self, x: str, name: str, norm: str = "", stride: int = 1, groups: int = 1) -> str:
        """A padded convolution, with the batch normalisation `norm` folded in."""
        kernel = self.weights[f"{name}.weight"]
        if norm:
            gain, shift, mean, variance = (
                self.weights[f"{norm}.{part}"]
                for part in ("weight", "bias", "running_mean", "running_var")
            )
            scale = gain / np.sqrt(variance + 1e-5)
            kernel, bias = kernel * scale[:, None, None, None], shift - mean * scale
        else:
            bias = self.weights[f"{name}.bias"]
        pads = [kernel.shape[-1] // 2] * 4
        return self.op("Conv", x, kernel, bias, strides=[stride] * 2, pads=pads, group=groups)

    def linear(self, x: str, name: str) -> str:
        product = self.op("MatMul", x, self.weights[f"{name}.weight"].T)
        return self.op("Add", product, self.weights[f"{name}.bias"])

    def layer_norm(self, x: str, name: str) -> str:
        gain, shift = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return self.op("LayerNormalization", x, gain, shift)

    def model(self, inputs: Shapes, outputs: Shapes) -> onnx.ModelProto:
        """The graph so far, at versions that TensorRT 10.3 reads."""
        sources, results = (
            [onnx.helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, s) for n, s in d.items()]
            for d in (inputs, outputs)
        )
        graph = onnx.helper.make_graph(self._nodes, "network", sources, results, self._constants)
        opsets = [onnx.helper.make_opsetid("", 17)]
        return onnx.helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        name = f"constant_{len(self._constants)}"
        self._constants.append(onnx.numpy_helper.from_array(array, name))
        return name
