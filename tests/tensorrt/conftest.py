import os
import sys
from importlib import import_module
from pathlib import Path

import pytest
from tests.tensorrt.stand_in import TensorRT

INSTALLED = Path(__file__).parents[2] / "build" / "tensorrt"


def import_installed(version, module):
    if not (INSTALLED / version).is_dir():
        pytest.skip("TensorRT's bindings are not in build/tensorrt: run .ci/install-tensorrt")
    sys.path.append(str(INSTALLED / version))
    return import_module(module)


@pytest.fixture(scope="session")
def rtx():
    """TensorRT for RTX, which builds real engines without a GPU."""
    return import_installed("rtx", "tensorrt_rtx_bindings")


@pytest.fixture(scope="session")
def bindings():
    """The real bindings. A process can hold one version, so test_names.py starts the others."""
    return import_installed(os.environ.get("GEOVIS_TEST_TENSORRT", "11"), "tensorrt_bindings")


@pytest.fixture(scope="session")
def stand_in(bindings):
    return TensorRT(bindings)


@pytest.fixture
def trt(stand_in, monkeypatch, tmp_path):
    """The stand-in as the module `tensorrt`, with an empty cache of engines."""
    stand_in.reset()
    monkeypatch.setitem(sys.modules, "tensorrt", stand_in)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return stand_in


@pytest.fixture(scope="session")
def paper(tmp_path_factory):
    """A model of the paper's sizes, with appearance."""
    from benchmarks.paper_model import paper_model

    return paper_model(tmp_path_factory.mktemp("paper") / "paper.onnx")
