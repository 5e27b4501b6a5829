"""The one place that imports TensorRT."""

import platform
from functools import cache
from importlib import import_module
from typing import Any

from geovis_edge.errors import BackendError
from geovis_edge.runtime.backends import cuda

OLDEST = (10, 3)

_FROM_PYPI = 'Run: pip install "geovis-edge[tensorrt]"'
_FROM_JETPACK = (
    "On a Jetson, install the apt package python3-libnvinfer, and make the virtual environment"
    " with --system-site-packages."
)


def load() -> Any:
    """The module `tensorrt`, if it is new enough and has a GPU. Without a driver it can crash."""
    try:
        cuda.load().device()
    except BackendError as error:
        raise BackendError(f'"tensorrt" runs on top of "cuda": {error}') from error
    try:
        trt = import_module("tensorrt")
    except ImportError as error:
        advice = _FROM_PYPI if platform.machine() == "x86_64" else _FROM_JETPACK
        raise BackendError(f"cannot import TensorRT ({error}). {advice}") from error
    if tuple(map(int, trt.__version__.split(".")[:2])) < OLDEST:
        raise BackendError(
            f"expected TensorRT {OLDEST[0]}.{OLDEST[1]} (JetPack 6.1) or newer, but found"
            f' {trt.__version__}. backend="cuda" needs no TensorRT.'
        )
    try:
        trt.Runtime(logger(trt))
    except TypeError as error:  # how its bindings say that CUDA did not start
        raise BackendError(
            f"TensorRT {trt.__version__} cannot start on this driver. PyPI's is built for CUDA 13:"
            " upgrade the driver, or run: pip uninstall tensorrt tensorrt-cu13 tensorrt-cu13-libs"
            " tensorrt-cu13-bindings && pip install tensorrt-cu12"
        ) from error
    return trt


@cache
def logger(trt: Any) -> Any:
    """Prints TensorRT's errors. It points to the first logger that it gets for good."""
    return trt.Logger(trt.Logger.ERROR)
