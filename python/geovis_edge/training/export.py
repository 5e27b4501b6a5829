"""Writing a network as a model file, and proving the file before it takes its place."""

import logging
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.export import Dim

from geovis_edge import _engine
from geovis_edge.formats.atomic import PathLike, atomic_output
from geovis_edge.nn.interface import Inputs, Network, Outputs
from geovis_edge.nn.local_function import DOMAIN, LocalFunction
from geovis_edge.runtime.backends import start_engine
from geovis_edge.runtime.card import Card
from geovis_edge.runtime.model_file import Arrays, read_model, write_model

# What TensorRT 10.3 and ONNX Runtime 1.23 read.
OPSET, IR_VERSION = 18, 9
GATE_MARGIN = 0.02

_AXES = {"links": ["rows"], "places": ["rows"], "tracks": ["steps", "tracks"], "state": ["tracks"]}


def export_model(network: Network, card: Card, path: PathLike) -> None:
    """Write the model file, if every back end that can run it reproduces PyTorch."""
    network.eval()
    inputs, outputs = _probe(network, card)
    graph = onnx_graph(network, Inputs.of(inputs, card.state_width))
    with atomic_output(path) as draft:
        write_model(draft, graph, card, inputs, [tensor.numpy() for tensor in outputs])
        model = read_model(draft)
        for backend in ("cpu", "onnxruntime") if card.native else ("onnxruntime",):
            start_engine(model, backend, 1, "float32")


def onnx_graph(network: Network, example: Inputs) -> onnx.ModelProto:
    """One graph for a single step and a whole clip, with its local functions."""
    calls: dict[LocalFunction, Sequence[Tensor]] = {}
    blocks = [module for module in network.modules() if isinstance(module, LocalFunction)]
    hooks = [block.register_forward_pre_hook(calls.__setitem__) for block in blocks]
    with torch.no_grad():
        network(*example)
    for hook in hooks:
        hook.remove()

    axes = [
        _AXES.get(name, ["people" if "person" in name else "objects"]) for name in Inputs._fields
    ]
    model = _export(network, example, Inputs._fields, axes, Outputs._fields)
    for block, rows in calls.items():
        inputs = [*rows, *(weight.detach() for weight in block.parameters())]
        names = [f"input{i}" for i in range(len(inputs))]
        axes = [["rows"] if i < len(rows) else [] for i in range(len(inputs))]
        body = _export(_Body(block).eval(), inputs, names, axes, ["output"]).graph
        constants = [
            onnx.helper.make_node("Constant", [], [t.name], value=t) for t in body.initializer
        ]
        opsets = [onnx.helper.make_opsetid("", OPSET)]
        name = type(block).__name__
        model.functions.append(
            onnx.helper.make_function(
                DOMAIN, name, names, ["output"], [*constants, *body.node], opsets
            )
        )
    model.ir_version = IR_VERSION
    onnx.checker.check_model(model)
    return model


class _Body(nn.Module):
    def __init__(self, block: LocalFunction) -> None:
        super().__init__()
        self.body = block.body

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.body(*inputs)


def _export(
    module: nn.Module,
    inputs: Sequence[Tensor],
    names: Sequence[str],
    axes: Sequence[Sequence[str]],
    outputs: Sequence[str],
) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    shapes: Any = tuple(dict.fromkeys(range(len(dynamic)), Dim.AUTO) for dynamic in axes)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            module,
            tuple(inputs),
            input_names=names,
            output_names=outputs,
            opset_version=OPSET,
            dynamic_shapes=(shapes,),
            dynamo=True,
            optimize=False,  # It would fold and rename the weights.
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    graph = model.graph
    for tensor, dynamic in zip(graph.input, axes, strict=True):
        for dimension, name in zip(tensor.type.tensor_type.shape.dim, dynamic, strict=False):
            dimension.dim_param = name
    for tensor in graph.output:
        tensor.type.tensor_type.shape.dim[0].dim_param = f"{tensor.name}_rows"
    # The exporter's notes hold stack traces, and so the paths of whoever trained the model.
    del graph.value_info[:]
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for part in parts:
        del part.metadata_props[:]
        part.ClearField("doc_string")
    return model


@torch.no_grad()
def _probe(network: Network, card: Card) -> tuple[Arrays, Outputs]:
    """Random rows and their outputs, with no gate so near its threshold that rounding flips it."""
    tries = []
    for seed in range(20):
        inputs = _random_inputs(card, np.random.default_rng(seed))
        outputs: Outputs = network(*Inputs.of(inputs, card.state_width))
        both_ways = bool((outputs.gates > 0).any() and (outputs.gates < 0).any())
        tries.append(((bool(outputs.gates.abs().min() > GATE_MARGIN), both_ways), inputs, outputs))
    _, inputs, outputs = max(tries, key=lambda attempt: attempt[0])
    return inputs, outputs


def _random_inputs(card: Card, rng: np.random.Generator) -> Arrays:
    features = card.features
    # The sizes all differ, or the exporter would take equal ones for the same axis.
    people, objects = 7, 0 if features.zones_only else 6
    tracks = [[0, 1, 7, 8], [2, 3, 9, 10], [4, 5, 11, 12], [6, -1, -1, -1], [-1] * 4]
    grid = np.array(tracks, np.int32)[:, : 4 if objects else 2]
    rows, slots = people + objects, features.near_people + features.near_objects
    links = np.hstack(
        [
            rng.integers(0, people, (rows, features.near_people)),
            rng.integers(people if objects else 0, rows, (rows, features.near_objects)),
        ]
    )
    links[rng.random(links.shape) < 0.3] = -1
    shapes = {
        "person_keypoints": (people, len(features.joints), _engine.KEYPOINT_FEATURES),
        "object_keypoints": (objects, 2, _engine.KEYPOINT_FEATURES),
        "person_pairs": (people, slots, _engine.PAIR_FEATURES),
        "object_pairs": (objects, slots, _engine.PAIR_FEATURES),
        "person_appearance": (people, features.person_appearance),
        "object_appearance": (objects, features.object_inputs),
        "state": (grid.shape[1], card.state_width),
    }
    return {
        **{name: rng.uniform(-1, 1, shape).astype(np.float32) for name, shape in shapes.items()},
        "links": links.astype(np.int32),
        "tracks": grid,
        "places": np.argsort(grid.ravel())[-rows:].astype(np.int32),
    }
