"""The weights that GeoVis-GNN starts from: what bodies do, learned from motion capture."""

import logging
from collections.abc import Sequence

import numpy as np
import torch
from msgspec import structs
from torch import Tensor

from geovis_edge.data.joints import ways_to_find
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.nn.geovis import GeoVis, GeoVisSizes
from geovis_edge.nn.interface import Network
from geovis_edge.runtime.card import Card, Features
from geovis_edge.runtime.model_file import BUNDLED
from geovis_edge.training.settings import Settings

WEIGHTS = BUNDLED / "pretrained.npz"
"""Those of a `BodyEncoder`, from benchmarks/recipes/pretrained.py."""
CREDITS = (
    "CMU Graphics Lab Motion Capture Database, mocap.cs.cmu.edu, funded by NSF EIA-0196217;"
    " converted by Bruce Hahne and Ward Dewaele",
    "Open Motion Project, ACCAD, The Ohio State University (CC BY 3.0)",
)
TERMS = "The pretrained start is free for any use, also commercial. Your data's terms apply too."
_LIMBS = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
JOINTS = ("head", *(f"{side}_{part}" for part in _LIMBS for side in ("left", "right")))
FEATURES = Features(JOINTS, rate=10.0, near_people=0, near_objects=1, reach=1.0)
NEEDED = ("left_shoulder", "right_shoulder", "left_wrist", "right_wrist")
PLENTY, GENTLEST = 1800.0, 0.2
"""The labelled seconds from which all layers learn at one pace, and the slowest pace."""
FRESH_SHARE = 0.3
"""Fresh weights beside learned ones are scaled by this, so that they do not drown them."""

log = logging.getLogger(__name__)


def start_pretrained(network: Network, settings: Settings, card: Card, seconds: float) -> Card:
    """Give a fresh network the weights if they fit it, and its card their terms.

    `seconds` is the labelled time that it will train on.
    """
    if not (isinstance(network, GeoVis) and isinstance(settings.network, GeoVisSizes)):
        return card
    if reason := _obstacle(settings.network, card.features):
        log.info("not starting from the pretrained weights, since %s", reason)
        return card
    _load(network, card.joints)
    # A few examples should only be looked up in what was learned. Many may change it.
    pace = float(np.clip(seconds / PLENTY, GENTLEST, 1))
    network.paces = dict.fromkeys(("geometry", "join", "frame_gru"), pace) | {
        "person_head": 1 / pace
    }
    return structs.replace(card, terms=TERMS, credits=CREDITS)


def _obstacle(sizes: GeoVisSizes, features: Features) -> str:
    """Why the weights do not fit such a network; empty if they do."""
    usual, skeleton = GeoVisSizes(), Skeleton(features.joints)
    if any(getattr(sizes, name) != getattr(usual, name) for name in ("c1", "c2", "c3", "gru")):
        return "the widths are not the default ones"
    if features.absolute:
        return "keypoints are in the picture's coordinates"
    if not all(ways_to_find(joint, skeleton) for joint in NEEDED):
        return "the joints lack the shoulders, or the wrists and hands"
    return ""


@torch.no_grad()
def _load(network: GeoVis, joints: Sequence[str]) -> None:
    """Set the layers on the way of a person's own joints. Those for neighbours stay fresh."""
    with np.load(WEIGHTS) as file:
        learned = {name: torch.from_numpy(array) for name, array in file.items()}
    geometry = network.geometry
    for name, weight in geometry.named_parameters():
        if weight.requires_grad and not name.startswith("embed"):
            weight.copy_(learned[f"geometry.{name}"])
    _embed_joints(network, learned, Skeleton(tuple(joints)))
    for direction in network.frame_gru.directions:
        for name, weight in direction.named_parameters():
            weight.copy_(learned[f"frame_gru.directions.0.{name}"])
    context = network.context.people
    for name, layer, first, gain in (
        ("join", network.join, 0, network.join_gain),
        ("context", context, context.in_features - network.frame_gru.outputs, 1),
    ):
        block = learned[f"{name}.weight"]
        layer.weight.mul_(FRESH_SHARE)[:, first : first + block.shape[1]] = gain * block
        layer.bias.copy_(learned[f"{name}.bias"])


def _embed_joints(network: GeoVis, learned: dict[str, Tensor], skeleton: Skeleton) -> None:
    """Each learned joint's columns go to the joints that it follows from."""
    geometry, layer = network.geometry, network.geometry.embed.people
    columns = layer.weight.zero_().unflatten(1, (len(skeleton), -1))
    layer.bias.copy_(learned["geometry.embed.people.bias"])
    unseen = geometry.convolution(geometry.theta.bias.relu()).relu()
    blocks = learned["geometry.embed.people.weight"].chunk(len(JOINTS), 1)
    for joint, block in zip(JOINTS, blocks, strict=True):
        ways = ways_to_find(joint, skeleton)
        for index, share in ways[0] if ways else ():
            columns[:, index] += share * block
        if not ways:
            layer.bias.add_(block @ unseen)
