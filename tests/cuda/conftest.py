import pytest

from geovis_edge.runtime.backends import cuda as cuda_backend


@pytest.fixture
def checked_shim(cuda, monkeypatch):
    """The shim, which then checks each access that a kernel makes."""
    monkeypatch.setenv("GEOVIS_SHIM_CHECK", "1")
    return cuda


@pytest.fixture
def gpu():
    """The real CUDA module."""
    if not (status := cuda_backend.status()).startswith("yes"):
        pytest.skip(f"no GPU ({status})")
    return cuda_backend.load()


@pytest.fixture(params=["checked_shim", pytest.param("gpu", marks=pytest.mark.gpu)])
def module(request):
    """The CUDA module, once on the CPU shim and once on a GPU."""
    return request.getfixturevalue(request.param)
