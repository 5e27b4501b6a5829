"""Channel attention over geometry and appearance (eq. 3 and 4)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from geovis_edge.nn.interface import gather
from geovis_edge.nn.local_function import LocalFunction

HIDDEN = 8


class ChannelFusion(LocalFunction):
    """Weighs an entity's two rows by their means and its neighbours', with shared weights."""

    def __init__(self) -> None:
        super().__init__()
        self.squeeze = nn.Linear(4, HIDDEN)
        self.excite = nn.Linear(HIDDEN, 2)
        nn.init.ones_(self.excite.bias)

    def output_width(self, *inputs: Tensor) -> int:
        return 2 * inputs[0].shape[1]

    def body(self, *inputs: Tensor) -> Tensor:
        geometry, appearance, links, squeeze, squeeze_bias, excite, excite_bias = inputs
        channels = torch.stack([geometry, appearance], 1)
        means = channels.mean(-1)
        present = (links >= 0).unsqueeze(-1).to(means.dtype)
        around = (gather(means, links) * present).sum(1) / present.sum(1).clamp(min=1)
        hidden = functional.linear(torch.cat([means, around], 1), squeeze, squeeze_bias).relu()
        weights = functional.linear(hidden, excite, excite_bias).sigmoid()
        return (channels * weights.unsqueeze(-1)).flatten(1)
