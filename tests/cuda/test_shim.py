"""The shim finds each kind of fault that the other tests rely on it to find."""

import ctypes

import pytest
import torch
from tests.cuda.tensors import placed

VALUES = 512
FAULTS = [
    None,
    "an access before await_previous",
    "a data race",  # for lack of a barrier
    "a data race",  # between blocks
    "a read of shared memory that the block has not written",
    "a block that ends without await_previous",
    "a shuffle that not all lanes reach",
]
"""In the order of faulty_kernels.cu."""


def found(shim, fault, values):
    run = ctypes.CDLL(shim.__file__).run_faulty_kernel
    run.restype = ctypes.c_char_p
    text = run(fault, ctypes.c_void_p(values.data_ptr()))
    return text and text.decode()


@pytest.mark.parametrize(("fault", "message"), [*enumerate(FAULTS)])
def test_a_faulty_kernel(checked_shim, fault, message):
    assert found(checked_shim, fault, placed(checked_shim, torch.zeros(VALUES))) == message


def test_memory_that_a_gpu_cannot_reach(checked_shim):
    one_short, pageable = placed(checked_shim, torch.zeros(VALUES - 1)), torch.zeros(VALUES)
    for values in (one_short, pageable):
        assert found(checked_shim, 0, values) == "an access outside the GPU's memory"
