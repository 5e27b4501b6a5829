"""The plugins, in the real registry and on the real base classes."""

from unittest.mock import Mock

import numpy as np
import pytest
from tests.tensorrt.plugin_calls import create, describe, enqueue, negotiable, owned, serialized

from geovis_edge.runtime.backends import cuda
from geovis_edge.runtime.backends.tensorrt.plugins import register_plugins

ATTENTION, FUSION = "GeoVisEntityAttention", "GeoVisChannelFusion"
ROWS, WIDTH, PAIR_WIDTH, NEAR_PEOPLE, SLOTS, HIDDEN = 11, 33, 31, 2, 6, 8
SHAPES = {
    ATTENTION: [(ROWS, WIDTH), (ROWS, SLOTS, PAIR_WIDTH), (ROWS, SLOTS), WIDTH, 1, PAIR_WIDTH],
    FUSION: [(ROWS, WIDTH), (ROWS, WIDTH), (ROWS, SLOTS), (HIDDEN, 4), HIDDEN, (2, HIDDEN), 2],
}


@pytest.fixture(autouse=True)
def registered(trt):
    register_plugins(trt)


def plugin_of(trt, name):
    return create(trt, name, {"near_people": [NEAR_PEOPLE]}, "BUILD")


def arrays_of(name, dtype):
    return [np.zeros(s, np.int32 if i == 2 else dtype) for i, s in enumerate(SHAPES[name])]


@pytest.mark.parametrize("name", SHAPES)
def test_the_registry_has_each_plugin_once(trt, name):
    register_plugins(trt)
    (creator,) = [c for c in trt.get_plugin_registry().all_creators if c.name == name]
    assert [(f.name, f.type) for f in creator.field_names] == [
        ("near_people", trt.PluginFieldType.INT32)
    ]
    plugin = plugin_of(trt, name)
    assert (plugin.plugin_name, plugin.plugin_version, plugin.plugin_namespace) == (
        creator.name,
        creator.plugin_version,
        creator.plugin_namespace,
    )
    assert plugin.num_outputs == 1


def test_it_has_each_capability_and_each_method_that_tensorrt_requires(trt):
    plugin = plugin_of(trt, ATTENTION)
    required = {
        "CORE": (trt.IPluginV3OneCore, ""),
        "BUILD": (
            trt.IPluginV3OneBuild,
            "configure_plugin get_output_data_types get_output_shapes supports_format_combination",
        ),
        "RUNTIME": (
            trt.IPluginV3OneRuntime,
            "attach_to_context enqueue get_fields_to_serialize on_shape_change set_tactic",
        ),
    }
    for kind, (interface, methods) in required.items():
        capability = plugin.get_capability_interface(getattr(trt.PluginCapabilityType, kind))
        assert isinstance(capability, interface)
        assert all(hasattr(interface, m) and m in vars(type(plugin)) for m in methods.split())


@pytest.mark.parametrize("name", SHAPES)
def test_a_plugin_survives_cloning_and_serialisation(trt, name):
    attached = owned(owned(plugin_of(trt, name).clone()).attach_to_context(None))
    assert serialized(attached) == {"near_people": [NEAR_PEOPLE]}
    # The bindings keep only a pointer to the fields, so they must outlive the call.
    assert attached.get_fields_to_serialize() is attached.get_fields_to_serialize()
    restored = create(trt, name, serialized(attached), "RUNTIME")
    assert (restored.plugin_name, restored.near_people) == (name, NEAR_PEOPLE)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize(
    ("name", "launcher", "sizes", "width"),
    [
        (ATTENTION, "entity_attention", (ROWS, WIDTH, PAIR_WIDTH, NEAR_PEOPLE, SLOTS), 128),
        (FUSION, "channel_fusion", (ROWS, WIDTH, SLOTS, HIDDEN), 66),
    ],
)
def test_a_launch_gets_addresses_sizes_and_stream(
    trt, monkeypatch, dtype, name, launcher, sizes, width
):
    module = Mock(spec=[launcher])
    monkeypatch.setattr(cuda, "load", lambda: module)
    arrays = arrays_of(name, dtype)
    output = enqueue(trt, plugin_of(trt, name), arrays, stream=77)
    assert (output.shape, output.dtype) == ((ROWS, width), dtype)
    addresses = [array.ctypes.data for array in (*arrays, output)]
    getattr(module, launcher).assert_called_once_with(addresses, *sizes, dtype == np.float16, 77)


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize(
    ("place", "field", "value"),
    [
        (0, "type", "bfloat16"),
        (1, "type", "float16"),
        (2, "type", "int64"),
        (2, "type", "float32"),
        (-1, "type", "float16"),
        (1, "format", "CHW4"),
    ],
)
def test_other_types_and_layouts_are_declined(trt, name, place, field, value):
    arrays = [*arrays_of(name, np.float32), np.zeros((ROWS, 2), np.float32)]
    tensors = [describe(trt, array.shape, array.dtype) for array in arrays]
    setattr(tensors[place], field, getattr(trt if field == "type" else trt.TensorFormat, value))
    supports = plugin_of(trt, name).supports_format_combination
    assert not supports(place % len(tensors), negotiable(trt, tensors), len(tensors) - 1)
