"""Tensors that show only one protocol."""

import ctypes
import weakref
from functools import cache

import torch

LEGACY_STREAM = 1


def placed(module, tensor):
    """A copy in the GPU's memory, with the same strides."""
    if module.device()[0] != "CPU shim":
        return tensor.cuda()
    if not tensor.numel():
        return tensor
    runtime, address = ctypes.CDLL(module.__file__), ctypes.c_void_p()
    assert runtime.cudaMalloc(ctypes.byref(address), ctypes.c_size_t(tensor.nbytes)) == 0
    memory = (ctypes.c_char * tensor.nbytes).from_address(address.value)
    weakref.finalize(memory, runtime.cudaFree, address)
    values = torch.frombuffer(memory, dtype=tensor.dtype)
    return values.as_strided(tensor.shape, tensor.stride()).copy_(tensor)


class Dlpack:
    def __init__(self, tensor):
        self.tensor = tensor

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, stream):
        assert stream >= LEGACY_STREAM
        return self.tensor.__dlpack__(stream=stream if self.tensor.is_cuda else None)


class CudaArray:
    def __init__(self, tensor):
        self.tensor = tensor
        self.__cuda_array_interface__ = {
            "version": 3,
            "data": (tensor.data_ptr(), False),
            "shape": tuple(tensor.shape),
            "strides": tuple(stride * tensor.element_size() for stride in tensor.stride()),
            "typestr": torch.empty(0, dtype=tensor.dtype).numpy().dtype.str,
            "stream": LEGACY_STREAM,
        }


_describe = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.POINTER(ctypes.c_int32))
_current_stream = ctypes.PYFUNCTYPE(
    ctypes.c_int, ctypes.c_int32, ctypes.c_int32, ctypes.POINTER(ctypes.c_void_p)
)
_TABLE_NAME = b"dlpack_exchange_api"


class _Table(ctypes.Structure):
    _fields_ = (
        ("unchanged", ctypes.c_void_p * 5),
        ("describe", _describe),
        ("current_stream", _current_stream),
    )


@cache
def _table_of_gpu_tensors():
    """PyTorch's own DLPack table, changed only in the device and the stream that it reports."""
    pointer = ctypes.PYFUNCTYPE(ctypes.POINTER(_Table), ctypes.py_object, ctypes.c_char_p)
    capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
    read = pointer(("PyCapsule_GetPointer", ctypes.pythonapi))
    original = read(torch.Tensor.__dlpack_c_exchange_api__, _TABLE_NAME).contents

    def describe(wrapper, described):
        status = original.describe(wrapper.tensor, described)
        described[2] = 2  # the device's type, after the address
        return status

    def current_stream(device_type, device_index, stream):
        stream[0] = Exchanged.STREAM
        return 0

    table = _Table(original.unchanged, _describe(describe), _current_stream(current_stream))
    wrap = capsule(("PyCapsule_New", ctypes.pythonapi))
    return table, wrap(ctypes.addressof(table), _TABLE_NAME, None)


class Exchanged:
    STREAM = 77

    def __init__(self, tensor):
        self.tensor = tensor
        # Made at first use, as an older PyTorch on a GPU machine has no table.
        Exchanged.__dlpack_c_exchange_api__ = _table_of_gpu_tensors()[1]
