"""Entity-graph attention and channel fusion as TensorRT plugins, which launch our CUDA kernels."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from geovis_edge.runtime.backends import cuda

VERSION = "1"
LINKS = 2
"""The place of the one integer input. The others are those of the model's local function."""

Shapes = Sequence[Sequence[int]]


class Kernel(NamedTuple):
    """What differs between the plugins."""

    plugin_name: str
    launcher: str
    """A function of the CUDA module."""
    sizes: Callable[[Shapes, int], tuple[int, ...]]
    """The launcher's sizes, from the inputs' shapes and `near_people`."""
    joined: tuple[tuple[int, int], tuple[int, int]]
    """Two widths, each as (input, axis), that lie side by side in the output."""
    copies: int
    """How many times they do."""


KERNELS = {
    # Entities, pairs, links, then the weights.
    "EntityAttention": Kernel(
        "GeoVisEntityAttention",
        "entity_attention",
        lambda shapes, near_people: (*shapes[0], shapes[1][2], near_people, shapes[LINKS][1]),
        joined=((0, 1), (1, 2)),
        copies=2,
    ),
    # Geometry, appearance, links, then the weights, of which the first is (hidden, 4).
    "ChannelFusion": Kernel(
        "GeoVisChannelFusion",
        "channel_fusion",
        lambda shapes, _: (*shapes[0], shapes[LINKS][1], shapes[3][0]),
        joined=((0, 1), (1, 1)),
        copies=1,
    ),
}


@cache
def register_plugins(trt: Any) -> list[Any]:
    """Make the plugins known to the module `tensorrt`, before it builds or loads an engine.

    The registry only points to the creators, which the cache keeps alive.
    """

    def field(near_people: int) -> Any:
        value = np.array([near_people], np.int32)
        return trt.PluginField("near_people", value, trt.PluginFieldType.INT32)

    interfaces = trt.IPluginV3, trt.IPluginV3OneCore, trt.IPluginV3OneBuild, trt.IPluginV3OneRuntime

    class Plugin(*interfaces):  # type: ignore[misc]
        def __init__(self, kernel: Kernel, near_people: int) -> None:
            for interface in interfaces:
                interface.__init__(self)
            self.plugin_name, self.plugin_version = kernel.plugin_name, VERSION
            self.plugin_namespace = ""
            self.num_outputs = 1
            self.kernel, self.near_people = kernel, near_people
            # TensorRT only points to a collection, and a collection to its field.
            self.field = field(near_people)
            self.fields = trt.PluginFieldCollection([self.field])

        def get_capability_interface(self, kind: Any) -> "Plugin":
            return self

        def clone(self) -> "Plugin":
            return Plugin(self.kernel, self.near_people)

        def attach_to_context(self, context: Any) -> "Plugin":
            return self.clone()

        def get_fields_to_serialize(self) -> Any:
            return self.fields

        def get_output_data_types(self, input_types: Sequence[Any]) -> list[Any]:
            return [input_types[0]]

        def get_output_shapes(self, inputs: Any, shape_inputs: Any, expressions: Any) -> list[Any]:
            widths = (inputs[place][axis] for place, axis in self.kernel.joined)
            joined = expressions.operation(trt.DimensionOperation.SUM, *widths)
            copies = expressions.constant(self.kernel.copies)
            output = trt.DimsExprs(2)
            output[0] = inputs[0][0]
            output[1] = expressions.operation(trt.DimensionOperation.PROD, joined, copies)
            return [output]

        def supports_format_combination(self, place: int, tensors: Any, inputs: int) -> bool:
            tensor, first = tensors[place].desc, tensors[0].desc
            wanted = trt.int32 if place == LINKS else first.type
            return bool(
                tensor.format == trt.TensorFormat.LINEAR
                and tensor.type == wanted
                and first.type in (trt.float32, trt.float16)
            )

        # TensorRT requires the next three. A launch reads all that it needs from its arguments.
        def configure_plugin(self, inputs: Any, outputs: Any) -> None: ...

        def on_shape_change(self, inputs: Any, outputs: Any) -> None: ...

        def set_tactic(self, tactic: int) -> None: ...

        def enqueue(
            self,
            input_tensors: Any,
            output_tensors: Any,
            inputs: list[int],
            outputs: list[int],
            workspace: int,
            stream: int,
        ) -> None:
            sizes = self.kernel.sizes([tuple(t.dims) for t in input_tensors], self.near_people)
            half = input_tensors[0].type == trt.float16
            getattr(cuda.load(), self.kernel.launcher)([*inputs, *outputs], *sizes, half, stream)

    class Creator(trt.IPluginCreatorV3One):  # type: ignore[misc]
        def __init__(self, kernel: Kernel) -> None:
            trt.IPluginCreatorV3One.__init__(self)
            self.name, self.plugin_version = kernel.plugin_name, VERSION
            self.plugin_namespace = ""
            self.kernel = kernel
            self.field = field(0)
            self.field_names = self.fields = trt.PluginFieldCollection([self.field])

        def create_plugin(self, name: str, given: Any, phase: Any) -> Plugin:
            return Plugin(self.kernel, int(given[0].data[0]))

    creators = [Creator(kernel) for kernel in KERNELS.values()]
    for creator in creators:
        trt.get_plugin_registry().register_creator(creator, "")
    return creators
