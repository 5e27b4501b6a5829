"""The mean of a network's weights before and after further training."""

from copy import deepcopy
from dataclasses import replace

from geovis_edge.training import Trained


def halfway(before: Trained, after: Trained) -> Trained:
    """It keeps most of what the new clips taught, and wins back most of what they cost."""
    network, old = deepcopy(after.network), before.network.state_dict()
    for name, weight in network.state_dict().items():
        if weight.is_floating_point():
            weight.lerp_(old[name], 0.5)
    return replace(after, network=network)
