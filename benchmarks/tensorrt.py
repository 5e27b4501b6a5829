"""What benchmarks.latency needs to time TensorRT, and to say which Jetson it ran on."""

import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import geovis_edge as gv
from geovis_edge.runtime.backends import tensorrt
from geovis_edge.runtime.backends.tensorrt.export import export_tensorrt
from geovis_edge.runtime.model_file import Model

BOARD = Path("/proc/device-tree/model")


def tensorrt_recognizers(
    model: Model, streams: int, people: int, objects: int
) -> Iterator[tuple[str, gv.Recognizer]]:
    """Each precision, with plugins and without, by name. None where TensorRT cannot run.

    Each engine is built for these sizes, and takes the place of the one in the cache.
    """
    if model.card.family not in tensorrt.FAMILIES or not tensorrt.status().startswith("yes"):
        return
    forms = (True, False) if model.graph.functions else (False,)
    sizes = {"streams": streams, "people": people, "objects": max(objects, 1)}
    for precision in tensorrt.precisions(model.card):
        for plugins in forms:
            export_tensorrt(model.source, None, precision=precision, plugins=plugins, **sizes)
            with patch.dict(os.environ, GEOVIS_TENSORRT_PLUGINS=str(int(plugins))):
                recognizer = gv.Recognizer(model.source, "tensorrt", precision=precision)
            yield f"geovis tensorrt {precision}{', plugins' * plugins}", recognizer


def jetson() -> str | None:
    """The board and its power mode, which sets the clocks. None on any other machine."""
    board = BOARD.read_text().rstrip("\0\n") if BOARD.exists() else ""
    if "Jetson" not in board:
        return None
    # Through a shell, as a container may lack the program.
    said = subprocess.run("nvpmodel -q", shell=True, capture_output=True, text=True).stdout
    mode = re.search(r"NV Power Mode: *(\S+)", said)
    return f"{board}, power mode {mode[1] if mode else 'unknown'}"
