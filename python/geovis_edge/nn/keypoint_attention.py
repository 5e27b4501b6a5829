"""The geometry embedding: graph attention between keypoints (eq. 1 and 2), then an MLP."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from geovis_edge._engine import KEYPOINT_FEATURES
from geovis_edge.nn.by_kind import ByKind, relu_layer
from geovis_edge.nn.interface import Inputs, gather
from geovis_edge.runtime.card import Features

LEAK = 0.2
MASKED = -1e4
"""Far enough to weigh nothing, and still finite in half precision."""


class KeypointAttention(nn.Module):
    """Attends before the projection theta, where the rows are narrower.

    `receiver` and `sender` are the halves of eq. 2's vector a, already multiplied by theta.
    Without `learned`, all keypoints weigh the same, as in a GCN.
    """

    def __init__(self, learned: bool) -> None:
        super().__init__()
        spread = 0.1 if learned else 0.0
        self.receiver = nn.Parameter(spread * torch.randn(KEYPOINT_FEATURES), learned)
        self.sender = nn.Parameter(spread * torch.randn(KEYPOINT_FEATURES), learned)

    def forward(self, own: Tensor, senders: Tensor, present: Tensor | None) -> Tensor:
        """Each keypoint's features beside the attended mean of `senders`."""
        received, sent = own @ self.receiver.unsqueeze(1), senders @ self.sender.unsqueeze(1)
        logits = functional.leaky_relu(received + sent.transpose(1, 2), LEAK)
        if present is not None:
            logits = logits.masked_fill(~present.unsqueeze(1), MASKED)
        return torch.cat([own, logits.softmax(-1) @ senders], -1)


class Geometry(nn.Module):
    """One row for each entity from its keypoints."""

    def __init__(self, features: Features, c1: int, c2: int, attention: bool) -> None:
        super().__init__()
        self.features = features
        self.attention = KeypointAttention(attention)
        self.theta = relu_layer(2 * KEYPOINT_FEATURES, c1)
        self.convolution = relu_layer(c1, c1)
        self.embed = ByKind(len(features.joints) * c1, 2 * c1, c2)

    def forward(self, inputs: Inputs) -> Tensor:
        people = inputs.person_keypoints.shape[0]
        embedded: Tensor = self.embed(
            self._keypoints(inputs.person_keypoints, inputs.links[:people], inputs),
            self._keypoints(inputs.object_keypoints, inputs.links[people:], inputs),
        )
        return embedded.relu()

    def _keypoints(self, own: Tensor, links: Tensor, inputs: Inputs) -> Tensor:
        # Keypoints of two entities can be compared only in the picture's coordinates.
        senders, present = (
            self._scene(own, links, inputs) if self.features.absolute else (own, None)
        )
        attended = self.attention(own, senders, present)
        keypoints: Tensor = self.convolution(self.theta(attended).relu()).relu()
        return keypoints.flatten(1)

    def _scene(self, own: Tensor, links: Tensor, inputs: Inputs) -> tuple[Tensor, Tensor]:
        near, people = self.features.near_people, inputs.person_keypoints.shape[0]
        senders, present = [own], [torch.ones_like(own[..., 0], dtype=torch.bool)]
        for table, index in (
            (inputs.person_keypoints, links[:, :near]),
            (inputs.object_keypoints, links[:, near:] - people),
        ):
            # The extra row keeps an empty table readable.
            table = functional.pad(table, (0, 0, 0, 0, 0, 1))
            senders.append(gather(table, index).flatten(1, 2))
            present.append((index >= 0).unsqueeze(-1).expand(-1, -1, table.shape[1]).flatten(1))
        return torch.cat(senders, 1), torch.cat(present, 1)
