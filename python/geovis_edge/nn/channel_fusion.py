"""Channel attention over geometry and appearance (eq. 3 and 4)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from geovis_edge.nn.interface import gather
from geovis_edge.nn.local_function import LocalFunction

HIDDEN = 8
SQUEEZE_GAIN = 4.0
"""The means of rows differ little, so the first layer starts larger than usual."""


class ChannelFusion(LocalFunction):
    """Weighs an entity's two rows by their means and its neighbours', with shared weights.

    Training keeps the two weights' sum at one. Left free, it raises both to get larger signals,
    until the sigmoids saturate and nothing is weighed any more.
    """

    def __init__(self) -> None:
        super().__init__()
        self.squeeze = nn.Linear(4, HIDDEN)
        self.excite = nn.Linear(HIDDEN, 2)
        with torch.no_grad():
            self.squeeze.weight.mul_(SQUEEZE_GAIN)
            self.excite.weight.sub_(self.excite.weight.mean(0)).div_(SQUEEZE_GAIN)
            self.excite.bias.zero_()

    def forward(self, *rows: Tensor) -> Tensor:
        if not self.training:
            return super().forward(*rows)
        # The same values, but the part that both outputs share gets no gradient.
        opposed = (w - (w.mean(0) - w.mean(0).detach()) for w in self.excite.parameters())
        return self.body(*rows, *self.squeeze.parameters(), *opposed)

    def output_width(self, *inputs: Tensor) -> int:
        return 2 * inputs[0].shape[1]

    def body(self, *inputs: Tensor) -> Tensor:
        geometry, appearance, links, squeeze, squeeze_bias, excite, excite_bias = inputs
        channels = torch.stack([geometry, appearance], 1)
        means = channels.mean(-1)
        around = neighbour_means(means, links)
        hidden = functional.linear(torch.cat([means, around], 1), squeeze, squeeze_bias).relu()
        weights = functional.linear(hidden, excite, excite_bias).sigmoid()
        return (channels * weights.unsqueeze(-1)).flatten(1)


def neighbour_means(rows: Tensor, links: Tensor) -> Tensor:
    """The mean of each row's neighbours, or 0 if it has none."""
    present = (links >= 0).unsqueeze(-1).to(rows.dtype)
    return (gather(rows, links) * present).sum(1) / present.sum(1).clamp(min=1)
