"""Blocks that become ONNX local functions, so that a runtime can put one kernel in their place."""

import torch
from torch import Tensor, nn

DOMAIN = "geovis"


class LocalFunction(nn.Module):
    """A block whose `body` takes its weights as inputs. The class names the function."""

    def body(self, *inputs: Tensor) -> Tensor:
        """The computation, on tensors with a row for each entity and then on the weights."""
        raise NotImplementedError

    def output_width(self, *inputs: Tensor) -> int:
        """The columns of the result."""
        raise NotImplementedError

    def forward(self, *rows: Tensor) -> Tensor:
        inputs = [*rows, *self.parameters()]
        if not torch.onnx.is_in_onnx_export():
            return self.body(*inputs)
        return torch.onnx.ops.symbolic(
            f"{DOMAIN}::{type(self).__name__}",
            inputs,
            dtype=rows[0].dtype,
            shape=(rows[0].shape[0], self.output_width(*rows)),
            version=1,
        )
