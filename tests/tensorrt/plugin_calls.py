"""Calls to a plugin as TensorRT makes them, with the real bindings' types."""

import ctypes

import numpy as np

REGISTERED = "1", ""
"""The version and the namespace in which the parser looks for a node's plugin."""


class IExprBuilder:
    """Computes on numbers at once."""

    __slots__ = ()

    def constant(self, value):
        return value

    def operation(self, kind, first, second):
        return {"SUM": first + second, "PROD": first * second}[kind.name]


def create(trt, name, values, phase):
    """A plugin from the real registry's creator, called through its C++ interface."""
    fields = [
        trt.PluginField(field, np.array(value, np.int32), trt.PluginFieldType.INT32)
        for field, value in values.items()
    ]
    return trt.IPluginCreatorV3One.create_plugin(
        trt.get_plugin_registry().get_creator(name, *REGISTERED),
        "node",
        trt.PluginFieldCollection(fields),
        getattr(trt.TensorRTPhase, phase),
    )


def owned(plugin):
    """Take a reference for good, as TensorRT does. Freed by Python, 10.3's frees itself twice."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(plugin))
    return plugin


def serialized(plugin):
    return {field.name: field.data.tolist() for field in plugin.get_fields_to_serialize()}


def describe(trt, shape, dtype):
    """The real description of a contiguous tensor."""
    tensor = trt.PluginTensorDesc()
    tensor.dims, tensor.format = trt.Dims(shape), trt.TensorFormat.LINEAR
    tensor.type = getattr(trt, np.dtype(dtype).name)
    return tensor


def negotiable(trt, tensors):
    described = [trt.DynamicPluginTensorDesc() for _ in tensors]
    for dynamic, tensor in zip(described, tensors, strict=True):
        dynamic.desc = tensor
    return described


def enqueue(trt, plugin, arrays, stream):
    """Call a plugin as an engine does, and return its output."""
    arrays = [np.ascontiguousarray(array) for array in arrays]
    inputs = [describe(trt, array.shape, array.dtype) for array in arrays]
    (shape,) = plugin.get_output_shapes([array.shape for array in arrays], [], IExprBuilder())
    (kind,) = plugin.get_output_data_types([tensor.type for tensor in inputs])
    result = np.full(shape, np.nan, np.float16 if kind == trt.float16 else np.float32)
    outputs = [describe(trt, shape, result.dtype)]
    tensors = negotiable(trt, inputs + outputs)
    assert all(
        plugin.supports_format_combination(p, tensors, len(inputs)) for p in range(len(tensors))
    )
    plugin.set_tactic(0)
    plugin.on_shape_change(inputs, outputs)
    addresses = [array.ctypes.data for array in arrays]
    plugin.enqueue(inputs, outputs, addresses, [result.ctypes.data], 0, stream)
    return result
