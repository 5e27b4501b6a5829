"""A model's ONNX graph in the forms that suit general runtimes best."""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, inliner, numpy_helper

from geovis_edge.runtime.backends.cpu import instruction_set
from geovis_edge.runtime.model_file import Arrays, Model
from geovis_edge.runtime.onnxruntime_import import import_onnxruntime

TRACK_INPUTS = ("tracks", "places")
"""These do not change while the same entities stay in sight, so a peer may fold them."""


def peer_graph(model: Model, one_step: bool) -> onnx.ModelProto:
    """The file's graph, or one for a single live step of tracks that are in their rows' order."""
    logging.getLogger().setLevel(logging.ERROR)
    graph = inliner.inline_local_functions(model.graph)
    if one_step:
        _drop_track_gathers(graph.graph)
        _unroll_grus(graph.graph, model)
    if find_spec("onnxscript"):
        from onnxscript import optimizer

        # The model file's graph is not simplified, so that its weights keep their names.
        graph = optimizer.optimize(graph)
    return graph


def specialised(graph: onnx.ModelProto, inputs: Arrays, outputs: Sequence[str]) -> onnx.ModelProto:
    """For these very shapes, and with only these outputs."""
    fixed = onnx.ModelProto()
    fixed.CopyFrom(graph)
    for tensor in list(fixed.graph.input):
        array = inputs[tensor.name]
        if tensor.name in TRACK_INPUTS or not array.size:
            fixed.graph.input.remove(tensor)
            fixed.graph.initializer.append(numpy_helper.from_array(array, tensor.name))
            continue
        for dimension, size in zip(tensor.type.tensor_type.shape.dim, array.shape, strict=True):
            dimension.dim_value = size
    for tensor in list(fixed.graph.output):
        if tensor.name not in outputs:
            fixed.graph.output.remove(tensor)
    _prune(fixed.graph)
    return fixed


def int8_graphs(graph: onnx.ModelProto, samples: Sequence[Arrays]) -> dict[str, onnx.ModelProto]:
    """The dense layers in int8, but for the narrow ones, which our engine also leaves."""
    import_onnxruntime()
    from onnxruntime import quantization

    fed = [{t.name: sample[t.name] for t in graph.graph.input} for sample in samples]

    class Samples(quantization.CalibrationDataReader):  # type: ignore[misc]
        get_next = staticmethod(partial(next, iter(fed), None))

    wide = {t.name for t in graph.graph.initializer if len(t.dims) == 2 and min(t.dims) > 16}
    turns = [node for node in graph.graph.node if node.op_type == "Transpose"]
    wide |= {node.output[0] for node in turns if node.input[0] in wide}
    names = [node.name for node in graph.graph.node if wide.intersection(node.input)]
    options = {
        "nodes_to_quantize": names + [f"{name}_MatMul" for name in names],
        "op_types_to_quantize": ["Gemm", "MatMul"],
        "per_channel": True,
        # Without VNNI, x86's 8-bit products saturate unless the weights keep to 7 bits.
        "reduce_range": instruction_set() in ("avx2", "sse2"),
    }
    with tempfile.TemporaryDirectory() as folder:
        source, dynamic, static = (Path(folder, name) for name in ("source", "dynamic", "static"))
        onnx.save(graph, source)
        quantization.quantize_dynamic(source, dynamic, **options)
        quantization.quantize_static(
            source,
            static,
            Samples(),
            activation_type=quantization.QuantType.QUInt8,
            extra_options={"OpTypesToExcludeOutputQuantization": ["Gemm", "MatMul"]},
            **options,
        )
        return {path.name: onnx.load(path) for path in (dynamic, static)}


def _drop_track_gathers(graph: onnx.GraphProto) -> None:
    """In one step, going from rows to tracks and back moves nothing."""
    constant, indices = {tensor.name for tensor in graph.initializer}, set(TRACK_INPUTS)
    for node in graph.node:
        sources = set(node.input) - constant - {""}
        if not sources or node.op_type == "Shape":
            constant.update(node.output)
        elif sources <= indices:
            indices.update(node.output)
        elif node.op_type == "Gather" and node.input[1] in indices:
            node.CopyFrom(helper.make_node("Identity", node.input[:1], node.output, node.name))


def _unroll_grus(graph: onnx.GraphProto, model: Model) -> None:
    """Each GRU as two dense layers, which a runtime can quantise and fuse like any other."""
    makers = {name: node for node in graph.node for name in node.output}
    nodes: list[onnx.NodeProto] = []
    numbers = count()

    def sources(name: str) -> Iterator[str]:
        yield name
        for source in makers[name].input if name in makers else ():
            yield from sources(source)

    def constant(array: Any) -> str:
        graph.initializer.append(numpy_helper.from_array(array, f"cell_{next(numbers)}"))
        return str(graph.initializer[-1].name)

    def add(op: str, *inputs: str, to: Sequence[str] = (), **attributes: Any) -> Any:
        name = f"cell_{next(numbers)}"
        outputs = to or [f"{name}_{i}" for i in range(attributes.get("num_outputs", 1))]
        nodes.append(helper.make_node(op, inputs, outputs, name, **attributes))
        return outputs if len(outputs) > 1 else outputs[0]

    def gates(rows: str, layer: str) -> Any:
        weight, bias = (constant(model.weights[f"{layer}.{part}"]) for part in ("weight", "bias"))
        return add("Split", add("Gemm", rows, weight, bias, transB=1), axis=1, num_outputs=3)

    for node in graph.node:
        if node.op_type != "GRU":
            nodes.append(node)
            continue
        weights = next(name for name in sources(node.input[2]) if name in model.weights)
        layer = weights.removesuffix(".hidden.weight")
        # The GRU's input is the rows, beside a column that is 1 where the gate is shut.
        rows, shut, state = (
            add("Flatten", name, axis=2) for name in (*makers[node.input[0]].input, node.input[5])
        )
        new, old = gates(rows, f"{layer}.input"), gates(state, f"{layer}.hidden")
        reset, update = (add("Sigmoid", add("Add", new[g], old[g])) for g in range(2))
        if layer.startswith("segment_gru"):
            update = add("Max", update, shut)
        fresh = add("Tanh", add("Add", new[2], add("Mul", reset, old[2])))
        result = add("Add", fresh, add("Mul", update, add("Sub", state, fresh)))
        for output, axes in zip(node.output, ([0, 1], [0]), strict=True):
            add("Unsqueeze", result, constant(np.array(axes)), to=[output])
    graph.ClearField("node")
    graph.node.extend(nodes)
    _prune(graph)


def _prune(graph: onnx.GraphProto) -> None:
    needed = {tensor.name for tensor in graph.output}
    for at in reversed(range(len(graph.node))):
        if needed.intersection(graph.node[at].output):
            needed.update(graph.node[at].input)
        else:
            del graph.node[at]
    for at in reversed(range(len(graph.initializer))):
        if graph.initializer[at].name not in needed:
            del graph.initializer[at]
