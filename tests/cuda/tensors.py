"""Tensors that show only one protocol. On the shim, host memory passes for a GPU's."""

import torch

LEGACY_STREAM = 1


def placed(module, tensor):
    return tensor if module.device()[0] == "CPU shim" else tensor.cuda()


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
