"""The interdependent entity graph (eq. 5 to 7)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from geovis_edge.nn.interface import gather
from geovis_edge.nn.keypoint_attention import MASKED
from geovis_edge.nn.local_function import LocalFunction

LAMBDA = 0.5


class EntityAttention(LocalFunction):
    """Gives each entity a message from the people near it, and one from the objects."""

    def __init__(self, width: int, pair_width: int, near_people: int) -> None:
        super().__init__()
        self.near_people = near_people
        # GAP(W3 x) is one dot product, so only W3's mean row is learned.
        self.pool = nn.Parameter(torch.randn(width) / width)
        self.pool_bias = nn.Parameter(torch.zeros(1))
        self.pair_score = nn.Parameter(torch.randn(pair_width) / pair_width)

    def output_width(self, *inputs: Tensor) -> int:
        return 2 * (inputs[0].shape[1] + inputs[1].shape[2])

    def body(self, *inputs: Tensor) -> Tensor:
        attended = self.attend(*inputs)
        return torch.cat(
            [(w.unsqueeze(2) * part).sum(1) for w, *parts in attended for part in parts], 1
        )

    def attend(self, *inputs: Tensor) -> list[tuple[Tensor, Tensor, Tensor]]:
        """For people and then objects: the weights of the slots, their senders and their pairs."""
        entities, pairs, links, pool, pool_bias, pair_score = inputs
        present = links >= 0
        neighbours = present.to(entities.dtype).sum(1, keepdim=True).clamp(min=1)
        pooled = entities @ pool.unsqueeze(1) + pool_bias
        senders = LAMBDA * entities + (1 - LAMBDA) * pooled / neighbours
        query = entities.unsqueeze(1) * entities.shape[1] ** -0.5

        sizes = [self.near_people, links.shape[1] - self.near_people]
        attended = []
        for index, paired in zip(links.split(sizes, 1), pairs.split(sizes, 1), strict=True):
            sent = gather(senders, index)
            logits = (query * sent).sum(-1) + (paired * pair_score).sum(-1)
            # A last logit of 0 stands for nobody, so that unrelated neighbours can be ignored.
            logits = functional.pad(logits.masked_fill(index < 0, MASKED), (0, 1))
            attended.append((logits.softmax(1)[:, :-1], sent, paired))
        return attended
