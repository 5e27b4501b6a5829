"""Half precision, written into the graph, since TensorRT 11 has no flag for it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper

from geovis_edge.runtime.backends.tensorrt.plugins import KERNELS

FULL, HALF = TensorProto.FLOAT, TensorProto.FLOAT16

IN_HALF = {"Gemm", "MatMul", *(kernel.plugin_name for kernel in KERNELS.values())}
IN_FULL = {"GRU", "Pad", "Softmax", "ReduceSum", "ReduceMean"}
"""Rounding would add up in a state that is carried for hours, and sums can overflow."""

LARGEST_APPEARANCE = 1024
"""Every other input is bounded. An overflow would leave NaN in a track's state for good."""


def to_half(
    nodes: Sequence[NodeProto],
    constants: dict[str, Any],
    types: dict[str, int],
    outputs: Sequence[str],
) -> list[NodeProto]:
    """Products and plugins run in half, and so does what follows them, up to one of `IN_FULL`.

    Inputs and outputs stay float32. Rounded weights are added to `constants`.
    """
    result: list[NodeProto] = []
    # Each float tensor's name in the precision in which it is made, and then in the other.
    forms: dict[str, dict[int, str]] = {
        name: {FULL: name} for name, kind in types.items() if kind == FULL
    }

    def read(name: str, kind: int) -> str:
        if name not in forms:
            return name
        if kind not in forms[name]:
            (source,) = forms[name].values()
            target = forms[name][kind] = name if kind == FULL else f"{name}.half"
            if name in constants:
                constants[target] = np.asarray(constants[name], np.float16)
            else:
                result.append(helper.make_node("Cast", [source], [target], to=kind))
        return forms[name][kind]

    bounds = {"appearance.least": -LARGEST_APPEARANCE, "appearance.most": LARGEST_APPEARANCE}
    constants.update({name: np.array(value, np.float32) for name, value in bounds.items()})
    for name in ("person_appearance", "object_appearance"):
        result.append(helper.make_node("Clip", [name, *bounds], [f"{name}.bounded"]))
        forms[name] = {FULL: f"{name}.bounded"}

    halved: set[str] = set()
    for node in nodes:
        follows = node.op_type not in IN_FULL and halved.intersection(node.input)
        kind = HALF if node.op_type in IN_HALF or follows else FULL
        node.input[:] = [read(name, kind) for name in node.input]
        # A Cast makes its own type, whatever it reads.
        if kind == HALF and node.op_type != "Cast":
            for place, name in enumerate(node.output):
                if name in forms:
                    halved.add(name)
                    node.output[place] = f"{name}.half"
                    forms[name] = {HALF: f"{name}.half"}
        result.append(node)
    for name in outputs:
        read(name, FULL)
    return result
