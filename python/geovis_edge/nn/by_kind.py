"""Dense layers."""

import torch
from torch import Tensor, nn


def relu_layer(inputs: int, outputs: int) -> nn.Linear:
    """A layer that keeps its inputs' scale through a ReLU, as no block here normalises."""
    layer = nn.Linear(inputs, outputs)
    nn.init.kaiming_uniform_(layer.weight, nonlinearity="relu")
    return layer


class ByKind(nn.Module):
    """One dense layer for people's rows and another for objects'."""

    def __init__(self, person_inputs: int, object_inputs: int, outputs: int) -> None:
        super().__init__()
        self.people = relu_layer(person_inputs, outputs)
        self.objects = relu_layer(object_inputs, outputs)

    def forward(self, people: Tensor, objects: Tensor) -> Tensor:
        return torch.cat([self.people(people), self.objects(objects)])
