import os
from pathlib import Path

import pytest
from tests.cuda.shim.build import load_shim

from geovis_edge.runtime.backends import cuda as cuda_backend

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"
SHARED_MODELS = SHARED_DATA.with_name("models")

# A closed port stands in for the makers' sites, in subprocesses too.
os.environ["GEOVIS_MODELS_URL"] = "http://127.0.0.1:1"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """CI installs everything but a GPU, so another skip there would hide a broken set-up."""
    report = yield
    if report.skipped and os.environ.get("CI") and not item.get_closest_marker("gpu"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public datasets are not in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session", autouse=True)
def models_folder(tmp_path_factory):
    """Video input finds its networks here, and leaves the user's cache alone."""
    folder = tmp_path_factory.mktemp("models")
    for file in [*SHARED_MODELS.glob("*.onnx"), *SHARED_MODELS.glob("*.tflite")]:
        (folder / file.name).symlink_to(file.resolve())
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GEOVIS_MODELS", str(folder))
        yield folder


@pytest.fixture
def cuda(monkeypatch):
    """The CUDA module on the CPU shim, in the real one's place."""
    shim = load_shim()
    monkeypatch.setattr(cuda_backend, "load", lambda: shim)
    return shim
