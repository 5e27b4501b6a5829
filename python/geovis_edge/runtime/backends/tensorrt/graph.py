"""A model's graph in the form that TensorRT parses.

The model file keeps its weights as PyTorch names them, and splits tensors through ONNX sequences.
TensorRT has no sequences, and before 10.7 it prefers a local function to a plugin.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import onnx
from onnx import ModelProto, NodeProto, helper, numpy_helper
from onnx.inliner import inline_local_functions
from onnx.reference import ReferenceEvaluator

from geovis_edge.errors import BackendError, ModelError
from geovis_edge.runtime.backends.tensorrt import FAMILIES
from geovis_edge.runtime.backends.tensorrt.half import to_half
from geovis_edge.runtime.backends.tensorrt.plugins import KERNELS
from geovis_edge.runtime.model_file import Model


def tensorrt_graph(model: Model, precision: str, plugins: bool) -> ModelProto:
    """The graph with constant weights, and without inputs and outputs that are always empty."""
    card = model.card
    if card.family not in FAMILIES:
        raise BackendError(
            f"TensorRT runs GeoVis-GNN and the scene GCN+GRU, but {model.source} is"
            f' {card.family}. Use backend="onnxruntime".'
        )
    # The graph is outside the file's checksum, and ONNX's errors have no base class of their own.
    try:
        return _rewrite(model, precision, plugins)
    except Exception as error:
        raise ModelError(
            f"the graph of {model.source} cannot be rewritten for TensorRT ({error!r}). It is"
            ' damaged, or needs backend="onnxruntime".'
        ) from error


def _rewrite(model: Model, precision: str, plugins: bool) -> ModelProto:
    card = model.card
    typed = onnx.shape_inference.infer_shapes(
        model.graph if plugins else inline_local_functions(model.graph)
    )
    graph, opsets = typed.graph, {opset.domain: opset.version for opset in typed.opset_import}
    for node in graph.node:
        if node.domain and node.op_type in KERNELS:
            node.op_type = KERNELS[node.op_type].plugin_name
            node.attribute.append(helper.make_attribute("near_people", card.features.near_people))

    types = {
        value.name: value.type.tensor_type.elem_type
        for value in (*graph.input, *graph.value_info, *graph.output)
    }
    types |= {tensor.name: tensor.data_type for tensor in graph.initializer}
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    nodes = _fold(graph.node, constants, types, opsets)
    outputs = [o for o, probe in zip(graph.output, model.probe_outputs, strict=True) if probe.size]
    if precision == "float16":
        nodes = to_half(nodes, constants, types, [output.name for output in outputs])

    nodes, used = _prune(nodes, {output.name for output in outputs})
    # TensorRT names its layers after the nodes, and wants the names to differ.
    for node in nodes:
        node.name = node.output[0]
    rewritten = helper.make_graph(
        nodes,
        card.family,
        [value for value in graph.input if value.name in used],
        outputs,
        [numpy_helper.from_array(constants[name], name) for name in sorted(used & {*constants})],
    )
    return helper.make_model(
        rewritten,
        ir_version=typed.ir_version,
        opset_imports=[
            helper.make_opsetid(d, opsets[d]) for d in sorted({n.domain for n in nodes})
        ],
    )


def _fold(
    nodes: Iterable[NodeProto],
    constants: dict[str, Any],
    types: dict[str, int],
    opsets: dict[str, int],
) -> list[NodeProto]:
    """Add what depends on constants alone to `constants`, and return the other nodes."""
    kept: list[NodeProto] = []
    splits: dict[str, NodeProto] = {}
    for node in nodes:
        if node.op_type == "CastLike":
            node = helper.make_node("Cast", node.input[:1], node.output, to=types[node.input[1]])
        if all(name in constants for name in node.input):
            given = {name: constants[name] for name in node.input}
            values = ReferenceEvaluator(node, opsets=opsets).run(None, given)
            constants.update(zip(node.output, values, strict=True))
        elif node.op_type == "SplitToSequence":
            splits[node.output[0]] = node
        elif node.op_type == "SequenceAt":
            kept += _fold(_slice(splits[node.input[0]], node, constants), constants, types, opsets)
        else:
            kept.append(node)
    return kept


def _slice(split: NodeProto, pick: NodeProto, constants: dict[str, Any]) -> list[NodeProto]:
    """The part that `pick` takes from `split`, as a Slice after the sums that give its bounds."""
    nodes: list[NodeProto] = []

    def number(value: int) -> str:
        constants[f"int.{value}"] = np.array([value], np.int64)
        return f"int.{value}"

    def compute(operator: str, *inputs: str) -> str:
        nodes.append(helper.make_node(operator, inputs, [f"{pick.output[0]}.{len(nodes)}"]))
        return str(nodes[-1].output[0])

    whole, sizes = split.input
    all_alike = sizes in constants and constants[sizes].ndim == 0
    end = number(0)
    for part in range(int(constants[pick.input[1]]) + 1):
        size = sizes if all_alike else compute("Slice", sizes, number(part), number(part + 1))
        start, end = end, compute("Add", end, size)
    axis = number(helper.get_node_attr_value(split, "axis"))
    return [*nodes, helper.make_node("Slice", [whole, start, end, axis], pick.output)]


def _prune(nodes: list[NodeProto], outputs: set[str]) -> tuple[list[NodeProto], set[str]]:
    """The nodes that the outputs depend on, and the tensors that those read."""
    kept, used = [], set(outputs)
    for node in reversed(nodes):
        if used.intersection(node.output):
            kept.append(node)
            used.update(node.input)
    return kept[::-1], used
