"""The one place that imports ONNX Runtime."""

import os
from typing import Any

from geovis_edge.errors import needs_extra


def import_onnxruntime() -> Any:
    """Import the module with its telemetry off, which it reads at import."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    with needs_extra("onnxruntime"):
        import onnxruntime
    return onnxruntime
