"""The scene-node GCN+GRU, causal, for each person on their own."""

from typing import Annotated, Any

import torch
from msgspec import Meta, Struct
from torch import Tensor, nn

from geovis_edge._engine import KEYPOINT_FEATURES, PAIR_FEATURES
from geovis_edge.nn.by_kind import relu_layer
from geovis_edge.nn.geovis import Channels
from geovis_edge.nn.gru import GatedGRU
from geovis_edge.nn.interface import Inputs, Network, Outputs
from geovis_edge.nn.zone_graph import CORNERS, ZoneGraphConv, pool_zones
from geovis_edge.nn.zone_network import ZoneNetwork
from geovis_edge.runtime.card import Decoding, Features


class SceneSizes(Struct, frozen=True, forbid_unknown_fields=True, tag="scene", tag_field="family"):
    """The widths, and whether the graph has the zones' nodes."""

    channels: Channels = 16
    gru: Channels = 48
    blocks: Annotated[int, Meta(ge=1, le=8)] = 2
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.1
    zones: bool = True

    def build(self, features: Features, decoding: Decoding) -> Network:
        """A network of these sizes, with fresh weights."""
        return SceneGCN(self, features, decoding)


class _Block(nn.Module):
    """A graph convolution, a learned pooling of its nodes, and a GRU."""

    def __init__(self, sizes: SceneSizes, joints: int, context: int, offline: bool) -> None:
        super().__init__()
        self.graph = ZoneGraphConv(joints, sizes.channels, context)
        self.pool = relu_layer((joints + CORNERS) * sizes.channels + context, sizes.gru)
        self.gru = GatedGRU(sizes.gru, sizes.gru, offline)


class SceneGCN(ZoneNetwork):
    """csrc/models/scene_gcn.h is the same forward pass, and reads the weights by these names."""

    family = "scene"

    def __init__(self, sizes: SceneSizes, features: Features, decoding: Decoding) -> None:
        width = sizes.gru * (1 + decoding.offline)
        summary, zone_width = sizes.blocks * width, CORNERS * sizes.channels
        super().__init__(features, decoding, summary, zone_width, sizes.zones)
        self.native, self.state_width = sizes.zones, summary
        self.dropout = nn.Dropout(sizes.dropout)
        self.joints = nn.Linear(KEYPOINT_FEATURES, sizes.channels)
        self.corners = relu_layer(PAIR_FEATURES, zone_width)
        self.blocks: Any = nn.ModuleList(
            _Block(sizes, len(features.joints), number * width, decoding.offline)
            for number in range(sizes.blocks)
        )

    def forward(self, *tensors: Tensor) -> Outputs:
        x = Inputs(*tensors)
        filled = self.filled_slots(x)
        zones = self.corners(x.person_pairs).relu() * filled
        nodes = pool_zones(self.joints(x.person_keypoints.transpose(0, 1)), zones)

        memories: list[Tensor] = []
        states: list[Tensor] = []
        for block, state in zip(self.blocks, x.state.chunk(len(self.blocks), 1), strict=True):
            context = [torch.cat(memories, 1)] if memories else []
            nodes, zones = block.graph(nodes, zones, filled, *context)
            pooled = block.pool(torch.cat([nodes.transpose(0, 1).flatten(1), *context], 1))
            memory, state = block.gru(self.dropout(pooled.relu()), x.tracks, x.places, state)
            memories.append(memory)
            states.append(state)

        summary = self.dropout(torch.cat(memories, 1))
        return self.outputs(summary, zones, torch.cat(states, 1))
