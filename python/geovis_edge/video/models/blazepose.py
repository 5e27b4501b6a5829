"""BlazePose's landmark network (Bazarevsky et al., 2020), translated from its TFLite file."""

from typing import Any

import numpy as np
import onnx
import tflite

from geovis_edge.video.models.graph import Graph

# The segmentation mask and the 3D joints are left out, with the layers that only they need.
OUTPUTS = {"Identity": "landmarks", "Identity_1": "presence", "Identity_3": "heatmaps"}
CHANNELS_FIRST = [0, 3, 1, 2]


def build_blazepose(content: bytes) -> onnx.ModelProto:
    """Square crops to 39 landmarks, their heatmaps, and whether a person is there."""
    translation = _Translation(tflite.Model.GetRootAs(content))
    source = translation.source
    for index in source.OutputsAsNumpy():
        if name := OUTPUTS.get(source.Tensors(index).Name().decode()):
            translation.graph.op("Identity", translation.tensor(index), output=name)
    return translation.graph.model(
        {"crops": ["batch", 3, 256, 256]},
        {"landmarks": ["batch", 195], "presence": ["batch", 1], "heatmaps": ["batch", 39, 64, 64]},
    )


class _Translation:
    """Knows only the operators of this one file, whose hash is pinned."""

    def __init__(self, model: Any) -> None:
        self.graph = Graph({})
        self.source = model.Subgraphs(0)
        self._model = model
        operators = map(self.source.Operators, range(self.source.OperatorsLength()))
        self._producers = {operator.Outputs(0): operator for operator in operators}
        self._done: dict[int, Any] = {self.source.Inputs(0): "crops"}

    def tensor(self, index: int) -> Any:
        """A constant's array, or the name of a computed tensor."""
        if index not in self._done:
            operator = self._producers.get(index)
            self._done[index] = self._stored(index) if operator is None else self._node(operator)
        return self._done[index]

    def _stored(self, index: int) -> Any:
        tensor = self.source.Tensors(index)
        kinds = {tflite.TensorType.FLOAT16: "<f2", tflite.TensorType.INT32: "<i4"}
        data = self._model.Buffers(tensor.Buffer()).DataAsNumpy()
        return data.view(kinds[tensor.Type()]).reshape(tensor.ShapeAsNumpy())

    def _node(self, operator: Any) -> Any:
        op = self.graph.op
        x, *rest = [self.tensor(index) for index in operator.InputsAsNumpy()]
        match tflite.opcode2name(self._model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode()):
            case "DEQUANTIZE":
                return x
            case "CONV_2D":
                kernel = rest[0].transpose(CHANNELS_FIRST)
                options = _options(operator, tflite.Conv2DOptions())
                return self._activated(op("Conv", x, kernel, rest[1], **_window(options)), options)
            case "DEPTHWISE_CONV_2D":
                kernel = rest[0].transpose(3, 0, 1, 2)
                options = _options(operator, tflite.DepthwiseConv2DOptions())
                y = op("Conv", x, kernel, rest[1], group=len(kernel), **_window(options))
                return self._activated(y, options)
            case "MAX_POOL_2D":
                options = _options(operator, tflite.Pool2DOptions())
                size = [options.FilterHeight(), options.FilterWidth()]
                return op("MaxPool", x, kernel_shape=size, **_window(options))
            case "ADD":
                return self._activated(op("Add", x, *rest), _options(operator, tflite.AddOptions()))
            case "PAD":
                return op("Pad", x, rest[0][CHANNELS_FIRST].T.ravel())
            case "RESIZE_BILINEAR":
                return op("Resize", x, "", [1.0, 1.0, 2.0, 2.0], mode="linear")
            case "RESHAPE":
                return op("Flatten", x)
            case "LOGISTIC":
                return op("Sigmoid", x)
            case other:
                raise NotImplementedError(other)

    def _activated(self, x: str, options: Any) -> str:
        kinds = tflite.ActivationFunctionType
        activation = options.FusedActivationFunction()
        if activation == kinds.RELU6:
            return self.graph.op("Clip", x, np.float32(0), np.float32(6))
        return self.graph.op("Relu", x) if activation == kinds.RELU else x


def _options(operator: Any, options: Any) -> Any:
    table = operator.BuiltinOptions()
    options.Init(table.Bytes, table.Pos)
    return options


def _window(options: Any) -> dict[str, Any]:
    padding = "SAME_UPPER" if options.Padding() == tflite.Padding.SAME else "VALID"
    return {"strides": [options.StrideH(), options.StrideW()], "auto_pad": padding}
