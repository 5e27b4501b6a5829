"""Decides on which steps the segment GRU advances."""

import torch
from torch import Tensor, nn

SHARPNESS = 4.0
"""With more noise than this, training would open gates that inference leaves shut."""


class BoundaryGate(nn.Module):
    """Straight-through Gumbel-softmax in training, and a threshold at inference."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Linear(width, 1)
        self.forced: Tensor | None = None
        """Gates to use instead: all open in the paper's first stage, or another back end's."""

    def forward(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """The logits, and the gates as 0 or 1."""
        logits = self.score(rows)
        if self.forced is not None:
            return logits, self.forced.to(logits).expand_as(logits)
        if not self.training:
            return logits, (logits > 0).to(logits.dtype)
        # With two classes, the difference of their Gumbel noises is logistic.
        soft = (SHARPNESS * logits + torch.rand_like(logits).logit(1e-6)).sigmoid()
        return logits, (soft > 0.5).to(soft.dtype) + soft - soft.detach()
