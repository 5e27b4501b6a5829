"""The scene paper's two baselines, Efficient-GCN and SPGCN, which classify whole windows."""

from typing import Annotated, Any

import torch
from msgspec import Meta, Struct
from torch import Tensor, nn

from geovis_edge._engine import KEYPOINT_FEATURES, PAIR_FEATURES
from geovis_edge.data.bones import bones
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.errors import InputError
from geovis_edge.nn.gru import GatedGRU
from geovis_edge.nn.interface import Inputs, Network, Outputs, gather
from geovis_edge.nn.window_blocks import ChannelNorm, GraphLayer, TemporalLayer, graph_block
from geovis_edge.nn.zone_graph import CORNERS
from geovis_edge.nn.zone_network import ZoneNetwork
from geovis_edge.runtime.card import Decoding, Features

DISTANT_EDGE = 0.05
"""The first weight of an edge that is no bone. The graph is fully connected."""


class _WindowSizes(Struct, frozen=True, forbid_unknown_fields=True, tag_field="family"):
    steps: Annotated[int, Meta(ge=4, le=80)] = 20
    """In a window."""
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.25
    zones: bool = True


class EfficientGCNSizes(_WindowSizes, frozen=True, tag="efficient-gcn"):
    """The widths are those of EfficientGCN-B0."""

    def build(self, features: Features, decoding: Decoding) -> Network:
        """A network with fresh weights."""
        return EfficientGCN(self, features, decoding)


class SPGCNSizes(_WindowSizes, frozen=True, tag="spgcn"):
    """The widths are those of the scene paper's section 5.1."""

    def build(self, features: Features, decoding: Decoding) -> Network:
        """A network with fresh weights."""
        return SPGCN(self, features, decoding)


class WindowGCN(ZoneNetwork):
    """Cuts each track into windows, and gives every row its window's scores."""

    width: int
    edges: Tensor

    def __init__(self, sizes: _WindowSizes, features: Features, decoding: Decoding) -> None:
        super().__init__(features, decoding, self.width, CORNERS * self.width, sizes.zones)
        if not decoding.offline:
            raise InputError(f"{self.family} reads whole windows, so it needs offline=true.")
        self.steps, self.slots = sizes.steps, features.near_objects
        self.dropout = nn.Dropout(sizes.dropout)
        self.corners = nn.Linear(PAIR_FEATURES, CORNERS * KEYPOINT_FEATURES)
        nodes = len(features.joints) + sizes.zones * self.slots * CORNERS
        edges = torch.full((nodes, nodes), DISTANT_EDGE)
        for a, b in bones(Skeleton(features.joints)):
            edges[a, b] = edges[b, a] = 1
        self.register_buffer("edges", edges)

    def encode(self, windows: Tensor) -> Tensor:
        """(windows, steps, nodes, keypoint features) to (windows, fewer steps, nodes, width)."""
        raise NotImplementedError

    def summarise(self, steps: Tensor) -> Tensor:
        """(windows, steps, width) to (windows, width)."""
        return steps.mean(1)

    def forward(self, *tensors: Tensor) -> Outputs:
        x = Inputs(*tensors)
        nodes = x.person_keypoints
        if self.reads_zones:
            corners = self.corners(x.person_pairs) * self.filled_slots(x)
            nodes = torch.cat([nodes, corners.reshape(-1, self.slots * CORNERS, nodes.shape[2])], 1)
        rows, window_of = self._windows(x)
        encoded = self.encode(gather(nodes, rows))
        summary = self.dropout(self.summarise(encoded.mean(2)))
        if self.reads_zones:
            zones = encoded[:, :, -self.slots * CORNERS :].mean(1)
            zones = zones.reshape(-1, self.slots, CORNERS * self.width)
        else:
            zones = summary.new_zeros(summary.shape[0], self.slots, CORNERS * self.width)
        return self.outputs(gather(summary, window_of), gather(zones, window_of), x.state.clone())

    def _windows(self, x: Inputs) -> tuple[Tensor, Tensor]:
        """Each window's rows, and each row's window. A short window repeats its track's end."""
        count, cells = x.tracks.shape[1], x.tracks.clamp(min=0).flatten()
        into_window = x.places // count % self.steps
        firsts = gather(x.places, (into_window == 0).nonzero())
        if torch.compiler.is_exporting():
            # The exporter cannot branch on the number of windows. Its graph serves one too.
            torch._check(firsts.shape[0] > 1)
        ends = gather(x.tracks.ge(0).sum(0) - 1, firsts % count) * count + firsts % count
        places = firsts + count * torch.arange(self.steps, device=firsts.device)
        numbers = (into_window == 0).long().cumsum(0) - 1
        own_first = gather(cells, x.places - into_window * count)
        return gather(cells, places.minimum(ends)), gather(numbers, own_first)


class EfficientGCN(WindowGCN):
    """Branches for places, motion and bones, fused early into one stream."""

    family = "efficient-gcn"
    width = 128

    def __init__(self, sizes: _WindowSizes, features: Features, decoding: Decoding) -> None:
        super().__init__(sizes, features, decoding)
        edges = self.edges
        self.branches: Any = nn.ModuleList(
            nn.Sequential(
                ChannelNorm(inputs),
                GraphLayer(inputs, 64, edges),
                TemporalLayer(64, 1),
                graph_block(64, 48, 1, 0, edges),
                graph_block(48, 16, 1, 0, edges),
            )
            for inputs in (3, KEYPOINT_FEATURES - 3, 2)
        )
        self.stream = nn.Sequential(
            graph_block(3 * 16, 64, 2, 1, edges), graph_block(64, self.width, 2, 1, edges)
        )

    def encode(self, windows: Tensor) -> Tensor:
        place, motion, seen = windows.split([2, KEYPOINT_FEATURES - 3, 1], -1)
        bone = place - (self.edges / self.edges.sum(1, keepdim=True)) @ place
        inputs = torch.cat([place, seen], -1), motion, bone
        branches = [branch(x) for branch, x in zip(self.branches, inputs, strict=True)]
        encoded: Tensor = self.stream(torch.cat(branches, -1))
        return encoded


class SPGCN(WindowGCN):
    """Three graph blocks, then a GRU of three layers."""

    family = "spgcn"
    width = 256

    def __init__(self, sizes: _WindowSizes, features: Features, decoding: Decoding) -> None:
        super().__init__(sizes, features, decoding)
        self.stream = nn.Sequential(
            ChannelNorm(KEYPOINT_FEATURES),
            graph_block(KEYPOINT_FEATURES, 64, 1, 3, self.edges),
            graph_block(64, 128, 2, 1, self.edges),
            graph_block(128, self.width, 2, 1, self.edges),
        )
        self.grus = nn.ModuleList(GatedGRU(self.width, self.width) for _ in range(3))
        self.join = nn.Sequential(
            nn.Linear(self.width, self.width), ChannelNorm(self.width), nn.SiLU()
        )

    def encode(self, windows: Tensor) -> Tensor:
        encoded: Tensor = self.stream(windows)
        return encoded

    def summarise(self, steps: Tensor) -> Tensor:
        windows, length, _ = steps.shape
        rows = steps.transpose(0, 1).flatten(0, 1)
        places = torch.arange(length * windows, device=rows.device)
        start = rows.new_zeros(windows, self.width)
        for gru in self.grus:
            rows, _ = gru(rows, places.view(length, windows), places, start)
        joined: Tensor = self.join(rows).view(length, windows, self.width).mean(0)
        return joined
