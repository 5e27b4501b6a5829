"""Graph convolution over one person's joints and the corners of the zones near them."""

import torch
from torch import Tensor, nn

from geovis_edge.nn.by_kind import relu_layer

CORNERS = 2
"""A zone's nodes: its upper left and its lower right."""


def pool_zones(joints: Tensor, zones: Tensor) -> Tensor:
    """(joints + corners, rows, channels): each corner is its maximum over the zones."""
    corners = zones.amax(1).unflatten(1, (CORNERS, -1)).transpose(0, 1)
    return torch.cat([joints, corners])


class ZoneGraphConv(nn.Module):
    """x + relu(A x W + b) on a fully connected graph, with a learned A.

    Zones share their edges and send their maximum, so their number and order do not matter.
    """

    def __init__(self, joints: int, channels: int, context: int) -> None:
        super().__init__()
        nodes = joints + CORNERS
        self.project = relu_layer(channels, channels)
        self.adjacency = nn.Parameter(0.5 * torch.eye(nodes) + 0.15 * torch.randn(nodes, nodes))
        self.node_bias = nn.Parameter(torch.zeros(nodes, channels))
        self.own_zone = nn.Linear(CORNERS * channels, CORNERS * channels)
        self.recall = nn.Linear(context, CORNERS * channels) if context else None

    def forward(
        self, nodes: Tensor, zones: Tensor, filled: Tensor, context: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """`nodes` are from `pool_zones`. `zones` is (rows, slots, corners * channels), 0 or more.

        `context` is what the blocks before remember, which the zones hear too.
        """
        mixed = (self.adjacency @ self.project(nodes).flatten(1)).view_as(nodes)
        to_joints, to_corners = (mixed + self.node_bias.unsqueeze(1)).split(
            [nodes.shape[0] - CORNERS, CORNERS]
        )
        to_zones = to_corners.transpose(0, 1).flatten(1)
        if self.recall is not None:
            to_zones = to_zones + self.recall(context)
        zones = (zones + (self.own_zone(zones) + to_zones.unsqueeze(1)).relu()) * filled
        return pool_zones(nodes[:-CORNERS] + to_joints.relu(), zones), zones
