"""A camera's rules, from its model and its settings, and why they may give no events."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from geovis_edge.data.rule import FALLEN, Rule
from geovis_edge.data.zone import Zone
from geovis_edge.runtime.card import Card
from geovis_edge.runtime.events.rules import (
    USUAL_SECONDS,
    check_labels,
    default_rules,
    with_defaults,
)
from geovis_edge.serve.settings import CameraSettings
from geovis_edge.serve.site_file import blaming


def camera_rules(name: str, settings: CameraSettings, card: Card) -> list[Rule]:
    """`labels`, `min_duration` and `max_gap` shape the defaults, and `rules` come on top."""
    defaults = default_rules(card)
    if settings.labels is not None:
        by_label = {rule.label: rule for rule in defaults}
        with blaming(f"cameras.{name}.labels"):
            defaults = [
                by_label.get(label) or Rule(label, label=label, for_=USUAL_SECONDS)
                for label in settings.labels
            ]
            check_labels(defaults, card.person_labels)
    times = {"for_": settings.min_duration, "max_gap": settings.max_gap}
    given = {key: seconds for key, seconds in times.items() if seconds is not None}
    defaults = [
        rule if rule.label == FALLEN else replace(rule, **{"max_gap": rule.gap} | given)
        for rule in defaults
    ]
    with blaming(f"cameras.{name}.rules"):
        check_labels(settings.rules, card.person_labels)
        return with_defaults(defaults, settings.rules)


def hints(
    rules: Sequence[Rule], card: Card, zones: Sequence[Zone], on_floor: Iterable[str]
) -> Iterator[str]:
    """What keeps the rules from ever holding, and what to do."""
    known = card.decoding.people
    on_zones = {name for name, has in zip(known.names, known.has_target, strict=True) if has}
    waiting = [rule for rule in rules if rule.labels and on_zones.issuperset(rule.labels)]
    if not rules:
        yield "It has no rules, and so gives no events. Add one."
    if waiting and not card.reads_objects and not zones:
        yield (
            f'The rule "{waiting[0].name}" can give no event without a zone. Draw one around what'
            " hands touch, or turn that rule off."
        )
    for zone in on_floor if waiting else ():
        yield (
            f'The zone "{zone}" seems to lie on the floor: feet are in it more often than hands.'
            " Draw it around what hands touch. For a patch of floor, draw an area."
        )
