"""Appearance vectors in JSON: a list of numbers, or `{"float16": BASE64}` when wide."""

from collections.abc import Sequence

import msgspec
import numpy as np

from geovis_edge.data.chunk import Floats
from geovis_edge.errors import InputError

WIDEST_AS_LIST = 16


class Packed(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """Little-endian floats."""

    float16: bytes = b""
    float32: bytes = b""


Appearance = Sequence[float | None] | Packed


def unpack(vector: Appearance) -> Floats:
    """The numbers of either form."""
    if not isinstance(vector, Packed):
        return np.array(vector, np.float32)
    data, dtype = (vector.float16, "<f2") if vector.float16 else (vector.float32, "<f4")
    if len(data) % np.dtype(dtype).itemsize:
        raise InputError(f"an appearance vector of {len(data)} bytes is no whole number of floats.")
    return np.frombuffer(data, dtype).astype(np.float32)


def pack(vector: Floats) -> Packed:
    """The shorter of the binary forms that lose nothing."""
    with np.errstate(over="ignore"):
        half = vector.astype("<f2")
    if np.array_equal(half, vector):
        return Packed(float16=half.tobytes())
    return Packed(float32=vector.astype("<f4").tobytes())
