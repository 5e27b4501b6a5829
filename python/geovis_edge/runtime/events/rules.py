"""The rules in force: a model's defaults and the user's, checked against what can happen."""

from collections.abc import Iterable, Sequence

from geovis_edge.data.rule import FALLEN, Rule
from geovis_edge.data.zone import Area, Zone
from geovis_edge.errors import InputError
from geovis_edge.formats.zones import distinct
from geovis_edge.runtime.card import Card
from geovis_edge.runtime.events.falls import LYING

USUAL_SECONDS = 3.0


def default_rules(card: Card) -> list[Rule]:
    """The card's; else one for each label that has a target, or for each label if none has."""
    known = card.decoding.people
    with_target = [name for name, has in zip(known.names, known.has_target, strict=True) if has]
    return list(card.rules) or [
        Rule(label, label=label, for_=USUAL_SECONDS) for label in with_target or known.names
    ]


def with_defaults(defaults: Iterable[Rule], rules: Iterable[Rule]) -> list[Rule]:
    """The user's rules add to the defaults, or replace one of the same name."""
    listed = list(rules)
    if not all(isinstance(rule, Rule) for rule in listed):
        raise InputError(f"rules must be a rules file or a list of Rule, but got {listed!r}.")
    return list({rule.name: rule for rule in [*defaults, *distinct(listed)]}.values())


def rule_labels(labels: Sequence[str]) -> list[str]:
    """Those that a rule can ask for, given a model's."""
    return [*labels, FALLEN] if LYING in labels else list(labels)


def check_labels(rules: Iterable[Rule], labels: Sequence[str]) -> None:
    """Refuse a rule that waits for a label that the model never gives."""
    known = rule_labels(labels)
    for rule in rules:
        if unknown := [label for label in rule.labels if label not in known]:
            raise InputError(
                f'the model has no label "{unknown[0]}", so the rule "{rule.name}" could never'
                f" hold. Choose among {', '.join(known)}."
            )


def check_places(
    rules: Iterable[Rule], card: Card, zones: Sequence[Zone], areas: Sequence[Area]
) -> None:
    """Refuse a rule that names an area or a zone that is not there."""
    for rule in rules:
        wanted: list[tuple[str, object, list[str]]] = [
            ("area", rule.area, [area.name for area in areas])
        ]
        if not card.reads_objects:
            wanted.append(("zone", rule.target, [zone.name for zone in zones]))
        for kind, name, names in wanted:
            if name is not None and str(name) not in names:
                there = f"only {', '.join(names)}" if names else "none"
                raise InputError(
                    f'the rule "{rule.name}" needs the {kind} "{name}", but the zones have {there}.'
                )
