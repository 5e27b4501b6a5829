import pytest

from geovis_edge.runtime.backends import cuda as cuda_backend


@pytest.fixture
def gpu():
    """The real CUDA module."""
    if not (status := cuda_backend.status()).startswith("yes"):
        pytest.skip(f"no GPU ({status})")
    return cuda_backend.load()


@pytest.fixture(params=["cuda", pytest.param("gpu", marks=pytest.mark.gpu)], ids=["shim", "gpu"])
def module(request):
    """The CUDA module, once on the CPU shim and once on a GPU."""
    return request.getfixturevalue(request.param)
