"""Two of the CUDA kernels, on any GPU tensor that has DLPack or the CUDA array interface.

Tensors are contiguous. `links` is int32, and the others are all float32 or all float16. A call
enqueues one kernel on `stream` and returns `out`, which must not overlap an input.
"""

from math import prod
from typing import Any, NamedTuple, TypeVar

from geovis_edge.errors import InputError
from geovis_edge.runtime.backends import cuda

Out = TypeVar("Out")

_TYPES = {
    (2, 32): "float32",
    (2, 16): "float16",
    (0, 32): "int32",
    "<f4": "float32",
    "<f2": "float16",
    "<i4": "int32",
}
"""By DLPack's code and bits, and by the array interface's text."""
_DLPACK_GPU_MEMORY = (2, 13)
_LEGACY_STREAM = 1
"""What both protocols call stream 0."""


class _Tensor(NamedTuple):
    address: int
    type: str
    shape: tuple[int, ...]
    owner: Any

    @property
    def end(self) -> int:
        return self.address + prod(self.shape) * (2 if self.type == "float16" else 4)


def entity_attention(
    entities: Any,
    pairs: Any,
    links: Any,
    pool: Any,
    pool_bias: Any,
    pair_score: Any,
    *,
    near_people: int,
    out: Out,
    stream: int = 0,
) -> Out:
    """Each entity's message from the people in its first `near_people` slots, and from the rest."""
    module = cuda.load()
    tensors, sizes = _read_all(
        module,
        stream,
        entities=(entities, "rows", "width"),
        pairs=(pairs, "rows", "slots", "pair_width"),
        links=(links, "rows", "slots"),
        pool=(pool, "width"),
        pool_bias=(pool_bias, 1),
        pair_score=(pair_score, "pair_width"),
        out=(out, "rows", "columns"),
    )
    rows, width, slots, pair_width, columns = sizes
    _check_columns(columns, 2 * (width + pair_width))
    addresses, half = [t.address for t in tensors], tensors[0].type == "float16"
    module.entity_attention(addresses, rows, width, pair_width, near_people, slots, half, stream)
    return out


def channel_fusion(
    geometry: Any,
    appearance: Any,
    links: Any,
    squeeze: Any,
    squeeze_bias: Any,
    excite: Any,
    excite_bias: Any,
    *,
    out: Out,
    stream: int = 0,
) -> Out:
    """Each entity's two rows, weighed by their means and its neighbours', side by side."""
    module = cuda.load()
    tensors, (rows, width, slots, hidden, columns) = _read_all(
        module,
        stream,
        geometry=(geometry, "rows", "width"),
        appearance=(appearance, "rows", "width"),
        links=(links, "rows", "slots"),
        squeeze=(squeeze, "hidden", 4),
        squeeze_bias=(squeeze_bias, "hidden"),
        excite=(excite, 2, "hidden"),
        excite_bias=(excite_bias, 2),
        out=(out, "rows", "columns"),
    )
    _check_columns(columns, 2 * width)
    addresses, half = [t.address for t in tensors], tensors[0].type == "float16"
    module.channel_fusion(addresses, rows, width, slots, hidden, half, stream)
    return out


def _check_columns(columns: int, wanted: int) -> None:
    if columns != wanted:
        raise InputError(f"out must have {wanted} columns, but has {columns}.")


def _read_all(
    module: Any, stream: int, **given: tuple[Any, ...]
) -> tuple[list[_Tensor], list[int]]:
    """Each argument is a tensor and its axes, with `out` last.

    Also returns the named sizes, as they first come.
    """
    tensors: list[_Tensor] = []
    sizes: dict[str, int] = {}
    for name, (value, *axes) in given.items():
        tensor = _read(module, name, value, stream or _LEGACY_STREAM)
        types = (
            ["int32"]
            if name == "links"
            else [t.type for t in tensors[:1]] or ["float32", "float16"]
        )
        if tensor.type not in types:
            raise InputError(f"{name} must be {' or '.join(types)}, but is {tensor.type}.")
        shape = [
            axis if isinstance(axis, int) else sizes.setdefault(axis, size)
            for axis, size in zip(axes, tensor.shape, strict=False)
        ]
        if len(axes) != len(tensor.shape) or tuple(shape) != tensor.shape:
            wanted = ", ".join(str(sizes.get(axis, axis)) for axis in axes)
            raise InputError(f"{name} must have the shape ({wanted}), but has {tensor.shape}.")
        tensors.append(tensor)
    start, end = tensors[-1].address, tensors[-1].end
    for name, tensor in zip(given, tensors[:-1], strict=False):
        if max(start, tensor.address) < min(end, tensor.end):
            raise InputError(f"out must have memory of its own, but overlaps {name}.")
    return tensors, list(sizes.values())


def _read(module: Any, name: str, value: Any, stream: int) -> _Tensor:
    """The tensor, made safe to use on `stream`."""
    table = getattr(type(value), "__dlpack_c_exchange_api__", None)
    owner, unit, written_on = value, 1, stream
    if exchanged := module.read_exchanged(table, value):
        (address, code, shape, strides), written_on = exchanged
    elif hasattr(value, "__dlpack__") and value.__dlpack_device__()[0] in _DLPACK_GPU_MEMORY:
        owner = value.__dlpack__(stream=stream)
        address, code, shape, strides = module.read_dlpack(owner)
    elif interface := getattr(value, "__cuda_array_interface__", None):
        address, code, shape = interface["data"][0], interface["typestr"], tuple(interface["shape"])
        strides, unit = interface.get("strides"), int(code[2:])
        written_on = interface.get("stream") or stream
    else:
        raise InputError(
            f"{name} must be a tensor on a GPU, and this {type(value).__name__} is not."
        )
    if (written_on or _LEGACY_STREAM) != stream:
        module.wait_for(written_on)
    if strides and prod(shape):
        for size, stride in zip(shape[::-1], strides[::-1], strict=True):
            if size > 1 and stride != unit:
                raise InputError(f"{name} must be contiguous, but has the strides {strides}.")
            unit *= size
    return _Tensor(address, _TYPES.get(code, "of another type"), shape, owner)
