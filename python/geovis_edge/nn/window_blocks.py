"""The blocks of EfficientGCN (Song et al.), on (windows, steps, nodes, channels)."""

import torch
from torch import Tensor, nn

TEMPORAL_KERNEL = 5
REDUCTION = 4


class ChannelNorm(nn.BatchNorm1d):
    """Batch normalisation of the last axis."""

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.flatten(0, -2)).view_as(x)


class GraphLayer(nn.Module):
    """Each node hears itself and, by learned edges that start from `edges`, all the others."""

    def __init__(self, inputs: int, outputs: int, edges: Tensor) -> None:
        super().__init__()
        self.adjacency = nn.Parameter(edges / edges.sum(1, keepdim=True))
        self.project = nn.Linear(2 * inputs, outputs, bias=False)
        self.norm = ChannelNorm(outputs)
        self.skip = nn.Identity() if inputs == outputs else nn.Linear(inputs, outputs, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        heard = self.norm(self.project(torch.cat([x, self.adjacency @ x], -1)))
        return nn.functional.silu(heard + self.skip(x))


class TemporalLayer(nn.Module):
    """A depthwise separable convolution along time."""

    def __init__(self, channels: int, stride: int) -> None:
        super().__init__()
        self.stride = stride
        self.depthwise = nn.Conv2d(
            channels,
            channels,
            (TEMPORAL_KERNEL, 1),
            (stride, 1),
            (TEMPORAL_KERNEL // 2, 0),
            groups=channels,
            bias=False,
        )
        self.pointwise = nn.Linear(channels, channels, bias=False)
        self.norm = ChannelNorm(channels)

    def forward(self, x: Tensor) -> Tensor:
        along_time = self.depthwise(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        return nn.functional.silu(self.norm(self.pointwise(along_time)) + x[:, :: self.stride])


class JointAttention(nn.Module):
    """Weighs each step and each node: the spatial-temporal joint attention."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.squeeze = nn.Sequential(nn.Linear(channels, channels // REDUCTION), nn.Hardswish())
        self.steps = nn.Linear(channels // REDUCTION, channels)
        self.nodes = nn.Linear(channels // REDUCTION, channels)

    def forward(self, x: Tensor) -> Tensor:
        steps: Tensor = self.steps(self.squeeze(x.mean(2, keepdim=True))).sigmoid()
        nodes: Tensor = self.nodes(self.squeeze(x.mean(1, keepdim=True))).sigmoid()
        return x + x * steps * nodes


def graph_block(inputs: int, outputs: int, stride: int, depth: int, edges: Tensor) -> nn.Module:
    """A graph layer, `depth` temporal layers of which the first has the stride, and attention."""
    temporal = (TemporalLayer(outputs, 1 if layer else stride) for layer in range(depth))
    return nn.Sequential(GraphLayer(inputs, outputs, edges), *temporal, JointAttention(outputs))
