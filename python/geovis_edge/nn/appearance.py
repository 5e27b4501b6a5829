"""The second row of channel fusion: what surrounds an entity, and what it looks like."""

import torch
from torch import Tensor, nn

from geovis_edge.nn.by_kind import ByKind, relu_layer
from geovis_edge.nn.interface import Inputs
from geovis_edge.runtime.card import Features


class Appearance(nn.Module):
    """Embeds an entity's pooled pairs, with its appearance vector if the model has one."""

    def __init__(self, features: Features, pair_width: int, c2: int) -> None:
        super().__init__()
        self.near_people = features.near_people
        people, objects = features.person_appearance, features.object_inputs
        self.people = relu_layer(people, c2) if people else None
        self.objects = relu_layer(objects, c2) if objects else None
        pooled = 2 * pair_width
        self.embed = ByKind(pooled + c2 * bool(people), pooled + c2 * bool(objects), c2)

    def forward(self, inputs: Inputs, pairs: Tensor) -> Tensor:
        """`pairs` is (rows, slots, width): never negative, and 0 in empty slots."""
        kinds = pairs.split([self.near_people, pairs.shape[1] - self.near_people], 1)
        pooled = torch.cat([kind.amax(1) for kind in kinds], 1)
        count = inputs.person_keypoints.shape[0]
        people, objects = pooled[:count], pooled[count:]
        if self.people is not None:
            people = torch.cat([people, self.people(inputs.person_appearance).relu()], 1)
        if self.objects is not None:
            objects = torch.cat([objects, self.objects(inputs.object_appearance).relu()], 1)
        embedded: Tensor = self.embed(people, objects)
        return embedded.relu()
