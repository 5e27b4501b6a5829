"""An ONNX file, run on the best provider that this machine has."""

from copy import copy
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from geovis_edge.errors import ModelError
from geovis_edge.formats.atomic import PathLike
from geovis_edge.runtime.onnxruntime_import import import_onnxruntime
from geovis_edge.video.models.store import models_folder
from geovis_edge.video.pictures import Planes, Size

GPU_PROVIDERS = ("TensorrtExecutionProvider", "CUDAExecutionProvider")
GPU_BATCH = 32
CPU_BATCH_VALUES = 3 * 256 * 256  # a larger batch leaves the cache, and is slower for each crop

Outputs = dict[str, NDArray[Any]]


def gpu_providers() -> list[str]:
    """Those that this build of ONNX Runtime offers, best first."""
    available = import_onnxruntime().get_available_providers()
    return [provider for provider in GPU_PROVIDERS if provider in available]


class OnnxNetwork:
    """Its first input is a batch of pictures. It holds no state, so cameras share it."""

    def __init__(self, file: PathLike, threads: int = 1) -> None:
        self.path, self._threads = Path(file), threads
        if not self.path.is_file():
            raise ModelError(f"expected an ONNX file, but there is no file {self.path}.")
        self._open(str(self.path))
        # A channel axis that the file leaves open has a name in place of its length.
        if len(self._shape) != 4 or (isinstance(self._shape[1], int) and self._shape[1] != 3):
            raise self.unfit("pictures of shape (batch, 3, height, width) as the first input")

    @property
    def on_gpu(self) -> bool:
        return self._session.get_providers()[0] in GPU_PROVIDERS

    def of_any_size(self) -> "OnnxNetwork":
        """With its height and width left open. Only a run tells whether the graph allows that."""
        model = onnx.load(self.path)
        del model.graph.value_info[:]
        height, width = model.graph.input[0].type.tensor_type.shape.dim[2:]
        height.dim_param, width.dim_param = "height", "width"
        for output in model.graph.output:
            output.type.tensor_type.ClearField("shape")
        network = copy(self)
        network._open(model.SerializeToString())
        return network

    def size(self, default: Size) -> Size:
        """The input's width and height, or `default` where the file leaves them open."""
        height, width = self._shape[2:]
        return (width, height) if isinstance(width, int) and isinstance(height, int) else default

    def run(self, planes: Planes, **others: NDArray[Any]) -> Outputs:
        inputs = {self._picture: planes.astype(self._type, copy=False), **others}
        try:
            results = self._session.run(None, inputs)
        except Exception as error:
            raise ModelError(f"{self.path} failed on shape {planes.shape}: {error}") from error
        return dict(zip(self.outputs, results, strict=True))

    def run_crops(self, planes: Planes) -> Outputs:
        """Any number of crops, in the batches that suit the file and the device."""
        count = len(planes)
        if isinstance(step := self._shape[0], int):
            planes = np.resize(planes, (count + -count % step, *planes.shape[1:]))
        elif self.on_gpu:
            step = GPU_BATCH
        else:
            step = max(1, CPU_BATCH_VALUES // planes[0].size)
        parts = [self.run(planes[start : start + step]) for start in range(0, count, step)]
        return {name: np.concatenate([p[name] for p in parts])[:count] for name in self.outputs}

    def unfit(self, expected: str) -> ModelError:
        """The error for a file of another kind."""
        return ModelError(
            f"{self.path}: expected {expected}, but it takes {self.inputs}"
            f" and gives {self.outputs}."
        )

    def _open(self, model: str | bytes) -> None:
        try:
            self._session = _session(model, self._threads)
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise ModelError(f"{self.path} is not a usable ONNX file: {error}") from error
        self.inputs: dict[str, list[Any]] = {i.name: i.shape for i in self._session.get_inputs()}
        self.outputs: dict[str, list[Any]] = {o.name: o.shape for o in self._session.get_outputs()}
        self._picture, self._shape = next(iter(self.inputs.items()), ("", []))
        half = any(i.type == "tensor(float16)" for i in self._session.get_inputs()[:1])
        self._type = np.float16 if half else np.float32


def _session(model: str | bytes, threads: int) -> Any:
    runtime = import_onnxruntime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4  # its errors are raised, and need no second telling
    # The networks take turns, and one that spins while it waits takes a core from the next.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    engines = {"trt_engine_cache_enable": True, "trt_engine_cache_path": str(models_folder())}
    providers = [(name, engines if "Tensorrt" in name else {}) for name in gpu_providers()]
    return runtime.InferenceSession(model, options, [*providers, "CPUExecutionProvider"])
