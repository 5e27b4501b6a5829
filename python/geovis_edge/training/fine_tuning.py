"""Starting from a model that is already trained."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import torch
from torch import Tensor

from geovis_edge.data.rule import FALLEN
from geovis_edge.errors import InputError
from geovis_edge.nn.geovis import GeoVis
from geovis_edge.nn.interface import Network
from geovis_edge.runtime.card import Card, Decoding, Labels
from geovis_edge.runtime.model_file import Model
from geovis_edge.training.settings import Settings

_OF_THE_FEATURES = (
    "joints",
    "rate",
    "near_people",
    "near_objects",
    "reach",
    "absolute",
    "zones_only",
    "appearance",
    "names",
)

log = logging.getLogger(__name__)


def inherited_settings(parent: Model, changes: Mapping[str, Any]) -> Settings:
    """The parent's settings on a gentler schedule, without those that suit only its data."""
    if fixed := [name for name in _OF_THE_FEATURES if name in changes]:
        raise InputError(f"a fine-tuned model keeps its {fixed[0]}. Train a new one to change it.")
    usual = Settings()
    particular = (
        "rest",
        "unlabelled",
        "mirror",
        "noise",
        "seed",
        "validation",
        "devices",
        "threads",
    )
    settings = msgspec.convert(parent.card.settings, Settings)
    return msgspec.structs.replace(
        settings,
        epochs=50,
        guess=parent.card.family == GeoVis.family,
        learning_rate=settings.learning_rate / 2,
        **{name: getattr(usual, name) for name in particular},
    )


def kept_labels(given: Sequence[str], parent: Card) -> Labels | None:
    """The parent's labels, if a dataset gives only some of them, as corrections do."""
    lacking = [name for name in parent.person_labels if name not in given]
    if lacking and set(given) <= set(parent.person_labels):
        return parent.decoding.people
    if lacking:
        log.info("the dataset has labels of its own, so these are dropped: %s", ", ".join(lacking))
    return None


def inherited_card(card: Card, parent: Card) -> Card:
    """With the parent's terms, credits and training clips, and the rules that still apply."""
    falls = [rule for rule in parent.rules if FALLEN in rule.labels]
    if card.decoding.people == parent.decoding.people:
        card = msgspec.structs.replace(card, rules=parent.rules or card.rules)
    named = {rule.name for rule in card.rules}
    kept = (rule for rule in falls if "lying" in card.person_labels and rule.name not in named)
    return msgspec.structs.replace(
        card,
        rules=(*card.rules, *kept),
        about=f"Fine-tuned from a model with this card: {parent.about}",
        terms=parent.terms,
        credits=parent.credits,
        trained_on_clips=(*parent.trained_on_clips, *card.trained_on_clips),
    )


@torch.no_grad()
def inherit_weights(network: Network, decoding: Decoding, parent: Model) -> None:
    """Copy the parent's weights. In the heads, labels of the same name keep theirs."""
    old = parent.card
    heads = {
        "person_head": (old.decoding.people.names, decoding.people.names),
        "object_head": (old.object_labels, decoding.objects.names),
    }
    for name, weight in network.state_dict().items():
        if not weight.is_floating_point():
            continue
        inherited = torch.tensor(parent.weights.get(name, ()))
        head = heads.get(name.split(".")[0])
        if (
            head
            and inherited.shape[1:] == weight.shape[1:]
            and old.decoding.window == decoding.window
        ):
            _copy_shared_labels(inherited, weight, *head, decoding.window + 1)
        elif inherited.shape == weight.shape:
            weight.copy_(inherited)
        else:
            raise InputError(
                f"these settings change the size of {name}, so {parent.source} cannot be the start."
            )


def _copy_shared_labels(
    source: Tensor, target: Tensor, old: Sequence[str], new: Sequence[str], moments: int
) -> None:
    source, target = source.unflatten(0, (moments, -1)), target.unflatten(0, (moments, -1))
    for label in set(old) & set(new):
        target[:, new.index(label)] = source[:, old.index(label)]
