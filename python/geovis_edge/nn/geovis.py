"""GeoVis-GNN, for any number of people and objects, causal or bidirectional."""

from typing import Annotated, Literal

import torch
from msgspec import Meta, Struct
from torch import Tensor, nn

from geovis_edge._engine import PAIR_FEATURES
from geovis_edge.errors import InputError
from geovis_edge.nn.appearance import Appearance
from geovis_edge.nn.boundary_gate import BoundaryGate
from geovis_edge.nn.by_kind import ByKind, relu_layer
from geovis_edge.nn.channel_fusion import ChannelFusion
from geovis_edge.nn.entity_attention import EntityAttention
from geovis_edge.nn.fusion_designs import FeatureFusion, KindFusion, ModalityFusion
from geovis_edge.nn.gru import GatedGRU
from geovis_edge.nn.interface import Inputs, Network, Outputs
from geovis_edge.nn.keypoint_attention import Geometry
from geovis_edge.nn.target_head import TargetHead
from geovis_edge.runtime.card import Decoding, Features

Channels = Annotated[int, Meta(ge=1, le=4096)]


class GeoVisSizes(
    Struct, frozen=True, forbid_unknown_fields=True, tag="geovis", tag_field="family"
):
    """The widths, and the blocks that the paper's ablations leave out or change."""

    c1: Channels = 16
    c2: Channels = 48
    c3: Channels = 64
    gru: Channels = 64
    pair: Channels = 48
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.15
    keypoint_attention: bool = True
    channel_fusion: bool = True
    fusion_design: Literal["a", "b", "c", "d"] = "d"
    entity_graph: bool = True
    top_down: bool = False

    def build(self, features: Features, decoding: Decoding) -> Network:
        """A network of these sizes, with fresh weights."""
        if not features.near_people or features.zones_only:
            raise InputError("GeoVis-GNN needs near_people of 1 or more, and zones_only off.")
        return GeoVis(self, features, decoding)


class GeoVis(Network):
    """csrc/models/geovis.h is the same forward pass, and reads the weights by these names."""

    family = "geovis"

    def __init__(self, sizes: GeoVisSizes, features: Features, decoding: Decoding) -> None:
        super().__init__()
        bottom_up = sizes.entity_graph and not sizes.top_down
        self.native = sizes.channel_fusion and sizes.fusion_design == "d" and bottom_up
        self.near_people = features.near_people
        self.dropout = nn.Dropout(sizes.dropout)

        self.geometry = Geometry(features, sizes.c1, sizes.c2, sizes.keypoint_attention)
        self.pairs = ByKind(PAIR_FEATURES, PAIR_FEATURES, sizes.pair)
        self.appearance = Appearance(features, sizes.pair, sizes.c2)
        self.top_down = None
        if sizes.entity_graph and sizes.top_down:
            self.top_down = EntityAttention(2 * sizes.c2, sizes.pair, features.near_people)
            self.refine = nn.Linear(2 * (2 * sizes.c2 + sizes.pair), 2 * sizes.c2)
        self.fusion = _fusion(sizes, features) if sizes.channel_fusion else None
        self.join = relu_layer(2 * sizes.c2, sizes.c3)
        self.join_gain = 2 if sizes.channel_fusion else 1
        """Makes up for fusion's weights, which start at a half."""
        self.join.weight.data.mul_(self.join_gain)

        self.frame_gru = GatedGRU(sizes.c3, sizes.gru, decoding.offline)
        width = self.frame_gru.outputs
        self.entity_graph = (
            EntityAttention(width, sizes.pair, features.near_people) if bottom_up else None
        )
        graph_width = width + 2 * (width + sizes.pair) * bottom_up
        self.context = ByKind(graph_width, graph_width, sizes.c3)
        self.gate = BoundaryGate(sizes.c3)
        self.segment_gru = GatedGRU(sizes.c3, sizes.gru, decoding.offline)
        self.state_width = 2 * width

        summary, scored = sizes.c3 + 2 * width, decoding.window + 1
        self.person_head = nn.Linear(summary, scored * len(decoding.people.names))
        self.object_head = nn.Linear(summary, scored * max(len(decoding.objects.names), 1))
        self.target_head = TargetHead(sizes.c3, sizes.pair, decoding.window)

    def forward(self, *tensors: Tensor) -> Outputs:
        x = Inputs(*tensors)
        count, near = x.person_keypoints.shape[0], self.near_people
        # Sizes, not slices: with appearance, PyTorch 2.11 cannot export an open-ended one.
        kinds = [count, x.object_keypoints.shape[0]]
        frame_state, segment_state = x.state.chunk(2, 1)

        pairs = self.pairs(x.person_pairs, x.object_pairs).relu() * (x.links >= 0).unsqueeze(-1)
        entities = self.dropout(self.join(self._fused(x, pairs, kinds)).relu())
        frames, frame_state = self.frame_gru(entities, x.tracks, x.places, frame_state)

        graph = frames
        if self.entity_graph is not None:
            graph = torch.cat([self.entity_graph(frames, pairs, x.links), frames], 1)
        context = self.dropout(self.context(*graph.split(kinds)).relu())

        gate_logits, gates = self.gate(context)
        segments, segment_state = self.segment_gru(
            context, x.tracks, x.places, segment_state, gates
        )

        people, objects = torch.cat([frames, context, segments], 1).split(kinds)
        return Outputs(
            self.person_head(people),
            self.object_head(objects),
            self.target_head(*context.split(kinds), pairs[:count, near:], x.links[:count, near:]),
            gate_logits,
            torch.cat([frame_state, segment_state], 1),
        )

    def _fused(self, x: Inputs, pairs: Tensor, kinds: list[int]) -> Tensor:
        rows = [self.geometry(x), self.appearance(x, pairs)]
        if self.top_down is not None:
            # The entities relate to each other first, and only then are their own rows fused.
            both = torch.cat(rows, 1)
            rows = [*(both + self.refine(self.top_down(both, pairs, x.links))).relu().chunk(2, 1)]
        if self.fusion is None:
            return torch.cat(rows, 1)
        fused: Tensor = (
            self.fusion(*rows, x.links)
            if isinstance(self.fusion, ChannelFusion)
            else self.fusion(torch.stack(rows, 1), x.links, kinds)
        )
        return fused


def _fusion(sizes: GeoVisSizes, features: Features) -> nn.Module:
    match sizes.fusion_design:
        case "a":
            return FeatureFusion(sizes.c2)
        case "b":
            return KindFusion(features.near_people)
        case "c":
            return ModalityFusion()
    return ChannelFusion()
