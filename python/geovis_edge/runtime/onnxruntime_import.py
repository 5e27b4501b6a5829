"""The one place that imports ONNX Runtime."""

import os
import platform
import subprocess
import sys
from pathlib import Path
from typing import Any

from geovis_edge.errors import BackendError, needs_extra

CORES = Path("/sys/devices/system/cpu")

_TRIAL = """
import onnxruntime, onnxruntime.datasets
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 2
model = onnxruntime.datasets.get_example("mul_1.onnx")
onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
"""


def import_onnxruntime() -> Any:
    """Import the module with its telemetry off, which it reads at import."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    if "onnxruntime" not in sys.modules and _has_cores_off() and _aborts():
        raise BackendError(
            "this ONNX Runtime aborts when some of the CPU's cores are switched off. On a Jetson,"
            " choose a power mode that has them all with `sudo nvpmodel -m NUMBER`, and reboot."
        )
    with needs_extra("onnxruntime"):
        import onnxruntime
    return onnxruntime


def _has_cores_off() -> bool:
    if platform.machine() != "aarch64" or not (CORES / "online").exists():
        return False
    return (CORES / "online").read_text() != (CORES / "present").read_text()


def _aborts() -> bool:
    """Only some builds do, so another process finds out."""
    return subprocess.run([sys.executable, "-c", _TRIAL], capture_output=True).returncode < 0
