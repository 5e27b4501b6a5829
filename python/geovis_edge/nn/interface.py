"""What every network takes and gives. A row is one entity at one step; people's rows come first."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from numpy.typing import NDArray
from torch import Tensor, nn


class Inputs(NamedTuple):
    """Rows of any number of cameras and steps, with no padding."""

    person_keypoints: Tensor
    """(people, joints, keypoint features)"""
    object_keypoints: Tensor
    """(objects, 2, keypoint features)"""
    person_pairs: Tensor
    """(people, slots, pair features): the nearest people, then the nearest objects."""
    object_pairs: Tensor
    person_appearance: Tensor
    """(people, width); the width may be 0."""
    object_appearance: Tensor
    links: Tensor
    """(rows, slots): the row in each slot, or -1."""
    tracks: Tensor
    """(steps, tracks): each track's rows in order of time, then -1."""
    places: Tensor
    """(rows,): where each row stands in the flattened `tracks`."""
    state: Tensor
    """(tracks, state width)"""

    @classmethod
    def of(cls, arrays: dict[str, NDArray[Any]], state_width: int) -> "Inputs":
        """Wrap the engine's arrays. Without a state, each track starts from zero."""
        start = {"state": torch.zeros(arrays["tracks"].shape[1], state_width)}
        return cls(**start | {name: torch.as_tensor(array) for name, array in arrays.items()})


class Outputs(NamedTuple):
    """Logits, and the state to carry."""

    person_scores: Tensor
    """(people, (window + 1) * classes): this moment, earlier ones, and the next label."""
    object_scores: Tensor
    target_scores: Tensor
    """(people * object slots, window), against 0 for no target."""
    gates: Tensor
    """(rows, 1): positive at a boundary; for a network of zones, during an interaction."""
    next_state: Tensor


class Network(nn.Module):
    """Base of the networks. `forward` takes the fields of `Inputs`, and returns `Outputs`."""

    family = "custom"
    native = False
    """Whether the C++ engine has the same network."""
    state_width = 0
    paces: Mapping[str, float] = {}
    """Factors on the learning rate, by the name of a layer."""

    def finish_training(self) -> None:
        """Make any last change to the weights."""


def gather(rows: Tensor, index: Tensor) -> Tensor:
    """`rows[index]`, in which -1 reads row 0 and is for the caller to mask."""
    return torch.unflatten(rows.index_select(0, index.clamp(min=0).flatten()), 0, index.shape)
