import os
from pathlib import Path

import pytest
from tests.cuda.shim.build import load_shim

from geovis_edge.runtime.backends import cuda as cuda_backend

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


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


@pytest.fixture
def cuda(monkeypatch):
    """The CUDA module on the CPU shim, in the real one's place."""
    shim = load_shim()
    monkeypatch.setattr(cuda_backend, "load", lambda: shim)
    return shim
