"""What the networks of joints and zones have in common: their inputs and their heads."""

from torch import Tensor, nn

from geovis_edge.errors import InputError
from geovis_edge.nn.interface import Inputs, Network, Outputs
from geovis_edge.runtime.card import Decoding, Features

NO_TARGET = -1.0
TARGET_MARGIN = 3.0


class ZoneNetwork(Network):
    """Scores the action, each zone as its target, and in place of a gate, interaction or not."""

    def __init__(
        self, features: Features, decoding: Decoding, width: int, zone_width: int, zones: bool
    ) -> None:
        super().__init__()
        if features.near_people or not features.zones_only:
            raise InputError(
                "this network sees each person alone with the zones, so it needs near_people=0"
                " and zones_only=true."
            )
        self.reads_zones, self.scored = zones, decoding.window + 1
        self.person_head = nn.Linear(width, self.scored * len(decoding.people.names))
        self.interaction_head = nn.Linear(width, 1)
        self.target_head = nn.Linear(zone_width, decoding.window)

    def filled_slots(self, x: Inputs) -> Tensor:
        """(rows, slots, 1): 1 where there is a zone to read."""
        return (x.links >= 0).unsqueeze(-1).to(x.person_pairs.dtype) * self.reads_zones

    def outputs(self, summary: Tensor, zones: Tensor, state: Tensor) -> Outputs:
        """From each row's `summary`, and (rows, slots, zone width)."""
        targets = self.target_head(zones.flatten(0, 1))
        return Outputs(
            self.person_head(summary),
            summary.new_zeros(0, self.scored),
            targets if self.reads_zones else 0 * targets + NO_TARGET,
            self.interaction_head(summary),
            state,
        )

    def finish_training(self) -> None:
        """Favour a zone over none: a doubt about `using` must not cost the label its target."""
        self.target_head.bias.data += TARGET_MARGIN
