"""Runs a graph on ONNX Runtime one node at a time.

Given a whole graph, ONNX Runtime would compute half precision in float32 and drop the roundings
between nodes. Here each node's result really has its type, and a plugin can take a node's place.
"""

from functools import cache

from onnx import NodeProto, helper, numpy_helper

from geovis_edge.runtime.onnxruntime_import import import_onnxruntime

onnxruntime = import_onnxruntime()


class Interpreter:
    def __init__(self, model, plugins=None):
        """`plugins` has a function of its input arrays for each node outside ONNX's domain."""
        graph = model.graph
        self.weights = {t.name: numpy_helper.to_array(t) for t in graph.initializer}
        self.steps = [
            (
                [name for name in node.input if name],
                list(node.output),
                plugins[node.name] if node.domain else _operator(node),
            )
            for node in graph.node
        ]

    def __call__(self, inputs):
        """Every tensor of the graph, by name."""
        values = self.weights | inputs
        for reads, writes, compute in self.steps:
            values.update(zip(writes, compute(*(values[name] for name in reads)), strict=True))
        return values


def _operator(node):
    nameless = helper.make_node(
        node.op_type,
        [name and f"in{place}" for place, name in enumerate(node.input)],
        [f"out{place}" for place in range(len(node.output))],
    )
    nameless.attribute.extend(node.attribute)
    key, names = nameless.SerializeToString(), [name for name in nameless.input if name]

    def compute(*arrays):
        session = _session(key, tuple(array.dtype for array in arrays))
        return session.run(None, dict(zip(names, arrays, strict=True)))

    return compute


@cache
def _session(key, dtypes):
    node = NodeProto.FromString(key)
    inputs = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(dtype), None)
        for name, dtype in zip(filter(None, node.input), dtypes, strict=True)
    ]
    outputs = [helper.make_empty_tensor_value_info(name) for name in node.output]
    model = helper.make_model(
        helper.make_graph([node], "node", inputs, outputs),
        ir_version=9,
        opset_imports=[helper.make_opsetid("", 18)],
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    return onnxruntime.InferenceSession(model.SerializeToString(), options)
