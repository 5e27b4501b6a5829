"""The Muon optimiser (Jordan et al. 2024), which fits small networks in fewer steps."""

from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.9
NARROWEST = 8
"""A thinner matrix has too few directions to even out."""
ADAM_SIZE = 0.2
"""The root mean square of an AdamW update, so that one learning rate serves both."""


class Muon(torch.optim.AdamW):
    """Orthogonal updates for matrices, and AdamW for the rest.

    PyTorch's own takes only matrices, and works in bfloat16, which most CPUs emulate.
    """

    def step(self, closure: Any = None) -> Any:
        loss = closure() if closure else None
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is not None and weight.ndim == 2 and min(weight.shape) >= NARROWEST:
                    self._step_matrix(weight, weight.grad, group["lr"], group["weight_decay"])
                    weight.grad = None
        super().step()
        return loss

    @torch.no_grad()
    def _step_matrix(self, weight: Tensor, grad: Tensor, rate: float, decay: float) -> None:
        # AdamW expects a step count in each state that it loads.
        state = self.state[weight] or {"step": torch.zeros(()), "mean": torch.zeros_like(weight)}
        self.state[weight] = state
        ahead = grad.lerp(state["mean"].lerp_(grad, 1 - MOMENTUM), MOMENTUM)
        size = ADAM_SIZE * max(weight.shape) ** 0.5
        weight.mul_(1 - rate * decay).sub_(orthogonalised(ahead), alpha=rate * size)


def orthogonalised(matrix: Tensor) -> Tensor:
    """The same singular vectors, with the singular values near 1, by Newton-Schulz iteration."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    x: Tensor = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = x @ x.T
        x = x.addmm(gram.addmm(gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
