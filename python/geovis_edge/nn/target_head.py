"""Scores each object near a person as that person's target."""

from torch import Tensor, nn

from geovis_edge.nn.by_kind import ByKind
from geovis_edge.nn.interface import gather


class TargetHead(nn.Module):
    """An MLP on each pair's embedding and on its two ends."""

    def __init__(self, width: int, pair_width: int, window: int) -> None:
        super().__init__()
        self.ends = ByKind(width, width, pair_width)
        self.score = nn.Linear(pair_width, window)

    def forward(self, people: Tensor, objects: Tensor, pairs: Tensor, links: Tensor) -> Tensor:
        """`pairs` and `links` are those of people's object slots."""
        ends = self.ends(people, objects)
        joined = pairs + ends[: people.shape[0]].unsqueeze(1) + gather(ends, links)
        joined = joined.relu() * (links >= 0).unsqueeze(-1)
        scores: Tensor = self.score(joined.flatten(0, 1))
        return scores
