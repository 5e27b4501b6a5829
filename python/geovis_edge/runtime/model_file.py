"""The model file: an ONNX graph with its weights, its card and a probe."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from runpy import run_path
from typing import TYPE_CHECKING, Any, Literal

import msgspec
import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from geovis_edge.data.chunk import Floats
from geovis_edge.errors import ModelError
from geovis_edge.formats.atomic import PathLike, atomic_output
from geovis_edge.runtime.card import FEATURE_VERSION, FORMAT_VERSION, Card

if TYPE_CHECKING:
    from onnx import ModelProto
else:
    # Only the schema: importing the onnx package would take most of a short run's time.
    _schema = Path(find_spec("onnx").origin).with_name("onnx_ml_pb2.py")
    ModelProto = run_path(str(_schema), run_name="onnx.onnx_ml_pb2")["ModelProto"]

Arrays = dict[str, NDArray[Any]]

BUNDLED = Path(__file__).parents[1] / "bundled"
METADATA_KEY = "geovis"
LARGEST_FILE = 1 << 30


@dataclass(frozen=True)
class Model:
    """A model file's contents."""

    source: str
    graph: ModelProto
    card: Card
    weights: dict[str, Floats]
    probe_inputs: Arrays
    probe_outputs: list[Floats]
    """What PyTorch gave for `probe_inputs`."""


class _Array(msgspec.Struct):
    dtype: Literal["<f4", "<i4"]
    shape: tuple[int, ...]
    data: bytes


class _Probe(msgspec.Struct):
    inputs: dict[str, _Array]
    outputs: list[_Array]


class _Versions(msgspec.Struct):
    format_version: int
    feature_version: int


class _Entry(msgspec.Struct):
    card: msgspec.Raw
    probe: msgspec.Raw = msgspec.Raw()
    sha256: str = ""


def bundled_models() -> list[str]:
    """The names of the models that come with the package."""
    return sorted(path.stem for path in BUNDLED.glob("*.onnx"))


def read_model(model: PathLike) -> Model:
    """Read a bundled model by name, or a file. This runs no code, and reads no other file."""
    return parse_model(os.fspath(model), model_bytes(model))


def model_bytes(model: PathLike) -> bytes:
    """The contents of a bundled model, or of a file."""
    source = os.fspath(model)
    path = BUNDLED / f"{source}.onnx" if source in bundled_models() else Path(source)
    if not path.is_file():
        raise ModelError(
            f'no model "{source}". Give a file or one of: {", ".join(bundled_models())}.'
        )
    if (size := path.stat().st_size) > LARGEST_FILE:
        raise ModelError(f"{source} has {size:,} bytes, but a model may have {LARGEST_FILE:,}.")
    return path.read_bytes()


def parse_model(source: str, data: bytes) -> Model:
    """Check and unpack a file's contents. `source` names it in errors."""
    try:
        return _parse(source, data)
    except (DecodeError, ValueError, TypeError, RecursionError) as error:
        raise ModelError(f"{source} is damaged or cut off: {error}.") from error


def write_model(
    path: PathLike, graph: ModelProto, card: Card, inputs: Arrays, outputs: Sequence[Floats]
) -> None:
    """Write a graph with its card, and with the probe that every back end must reproduce."""
    probe = _Probe({name: _pack(array) for name, array in inputs.items()}, [*map(_pack, outputs)])
    entry = _Entry(msgspec.Raw(msgspec.json.encode(card)), msgspec.Raw(msgspec.json.encode(probe)))
    entry.sha256 = _digest(entry, _weights(graph))
    del graph.metadata_props[:]
    graph.metadata_props.add(key=METADATA_KEY, value=msgspec.json.encode(entry).decode())
    with atomic_output(path) as draft:
        draft.write_bytes(graph.SerializeToString())


def _parse(source: str, data: bytes) -> Model:
    graph = ModelProto.FromString(data)
    text = next((p.value for p in graph.metadata_props if p.key == METADATA_KEY), None)
    if text is None:
        raise ModelError(f"{source} has no card: it is damaged, or not from `geovis train`.")
    entry = msgspec.json.decode(text, type=_Entry)
    versions = msgspec.json.decode(entry.card, type=_Versions)
    if versions.format_version > FORMAT_VERSION or versions.feature_version > FEATURE_VERSION:
        raise ModelError(
            f"{source} has format version {versions.format_version} and feature version"
            f" {versions.feature_version}, but this geovis-edge reads up to {FORMAT_VERSION} and"
            f" {FEATURE_VERSION}. Upgrade the package."
        )
    weights = _weights(graph)
    if _digest(entry, weights) != entry.sha256:
        raise ValueError("its weights and card do not match their checksum")
    probe = msgspec.json.decode(entry.probe, type=_Probe)
    return Model(
        source,
        graph,
        msgspec.json.decode(entry.card, type=Card),
        weights,
        {name: _unpack(array) for name, array in probe.inputs.items()},
        [*map(_unpack, probe.outputs)],
    )


def _weights(graph: ModelProto) -> dict[str, Floats]:
    tensors = graph.graph.initializer
    if any(tensor.data_location == tensor.EXTERNAL for tensor in tensors):
        raise ValueError("its weights lie in another file")
    floats = (tensor for tensor in tensors if tensor.data_type == tensor.FLOAT)
    return {t.name: np.frombuffer(t.raw_data, "<f4").reshape(t.dims) for t in floats}


def _digest(entry: _Entry, weights: Mapping[str, Floats]) -> str:
    digest = hashlib.sha256(bytes(entry.card) + bytes(entry.probe))
    for name in sorted(weights):
        digest.update(f"{name}{weights[name].shape}".encode())
        digest.update(weights[name].tobytes())
    return digest.hexdigest()


def _pack(array: NDArray[Any]) -> _Array:
    dtype: Literal["<f4", "<i4"] = "<f4" if array.dtype.kind == "f" else "<i4"
    return _Array(dtype, array.shape, array.astype(dtype).tobytes())


def _unpack(array: _Array) -> NDArray[Any]:
    return np.frombuffer(array.data, array.dtype).reshape(array.shape)
