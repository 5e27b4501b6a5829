"""The layers of GeoVis-GNN through which a lone person's joints pass, for pretraining."""

import torch
from torch import Tensor, nn

from geovis_edge.nn.by_kind import relu_layer
from geovis_edge.nn.geovis import GeoVisSizes
from geovis_edge.nn.gru import GatedGRU
from geovis_edge.nn.interface import Inputs
from geovis_edge.nn.keypoint_attention import Geometry
from geovis_edge.runtime.card import Features


class BodyEncoder(nn.Module):
    """Describes what each person's body does, from its past. Takes rows of people only."""

    def __init__(self, features: Features) -> None:
        super().__init__()
        sizes = GeoVisSizes()
        self.geometry = Geometry(features, sizes.c1, sizes.c2, attention=True)
        self.join = relu_layer(sizes.c2, sizes.c3)
        self.frame_gru = GatedGRU(sizes.c3, sizes.gru)
        self.context = relu_layer(sizes.gru, sizes.c3)
        self.state_width, self.outputs = sizes.gru, sizes.gru + sizes.c3

    def forward(self, x: Inputs) -> Tensor:
        frames, _ = self.frame_gru(self.join(self.geometry(x)).relu(), x.tracks, x.places, x.state)
        return torch.cat([frames, self.context(frames).relu()], 1)
