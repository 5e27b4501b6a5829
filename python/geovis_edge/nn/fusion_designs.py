"""The designs of channel attention that GeoVis-GNN's paper compares with its own (fig. 11)."""

import torch
from torch import Tensor, nn

from geovis_edge.nn.channel_fusion import HIDDEN, neighbour_means


def _excitation(inputs: int, hidden: int, outputs: int) -> nn.Module:
    """Squeeze and excitation (eq. 3)."""
    layers = nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs), nn.Sigmoid()
    return nn.Sequential(*layers)


class FeatureFusion(nn.Module):
    """(a): a weight for each feature of the two rows, for people and for objects apart."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.people, self.objects = (_excitation(2 * width, HIDDEN, 2 * width) for _ in range(2))

    def forward(self, channels: Tensor, links: Tensor, kinds: list[int]) -> Tensor:
        """`channels` is (rows, 2, width); `kinds` counts the people and the objects."""
        people, objects = channels.flatten(1).split(kinds)
        return torch.cat([people * self.people(people), objects * self.objects(objects)])


class KindFusion(nn.Module):
    """(b): a weight for each row. People see only people, and objects only objects."""

    def __init__(self, near_people: int) -> None:
        super().__init__()
        self.near_people = near_people
        self.people, self.objects = _excitation(4, HIDDEN, 2), _excitation(4, HIDDEN, 2)

    def forward(self, channels: Tensor, links: Tensor, kinds: list[int]) -> Tensor:
        means = channels.mean(-1)
        slots = links.split([self.near_people, links.shape[1] - self.near_people], 1)
        people, objects = (torch.cat([means, neighbour_means(means, own)], 1) for own in slots)
        weights = [self.people(people.split(kinds)[0]), self.objects(objects.split(kinds)[1])]
        return (channels * torch.cat(weights).unsqueeze(-1)).flatten(1)


class ModalityFusion(nn.Module):
    """(c): a weight for each row. Geometry sees only geometry, and appearance only appearance."""

    def __init__(self) -> None:
        super().__init__()
        self.geometry, self.appearance = _excitation(2, HIDDEN, 1), _excitation(2, HIDDEN, 1)

    def forward(self, channels: Tensor, links: Tensor, kinds: list[int]) -> Tensor:
        means = channels.mean(-1)
        both = torch.stack([means, neighbour_means(means, links)], -1)
        weights = torch.stack([self.geometry(both[:, 0]), self.appearance(both[:, 1])], 1)
        return (channels * weights).flatten(1)
