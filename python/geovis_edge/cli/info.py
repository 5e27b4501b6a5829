"""geovis info"""

from typing import Annotated

import typer
from rich.console import Console

from geovis_edge.cli.tables import print_json, print_line, print_table
from geovis_edge.runtime.backends import NAMES, NATIVE, describe_backends
from geovis_edge.runtime.backends.tensorrt import FAMILIES
from geovis_edge.runtime.card import Card
from geovis_edge.runtime.model_file import bundled_models, read_model


def info(
    model: Annotated[str | None, typer.Argument(help="A bundled model or a file.")] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the whole card as JSON.")] = False,
) -> None:
    """Show the back ends of this machine, or a model's card."""
    console = Console()
    if model is None:
        print_table(console, ("back end", "runs here"), describe_backends().items(), "<<")
        print_line(console)
        print_line(console, f"Bundled models: {', '.join(bundled_models())}")
        return
    card = read_model(model).card
    if json:
        print_json(card)
        return
    print_table(console, ("model", model), [row for row in _facts(card) if row[1]], "<<")
    print_line(console)
    print_table(console, ("score", "value"), card.scores.items(), "<<")
    terms = [f"Terms: {card.terms}"] if card.terms else []
    for paragraph in [*card.about.splitlines(), *terms, *(f"Credit: {c}" for c in card.credits)]:
        print_line(console)
        print_line(console, paragraph)


def _facts(card: Card) -> list[tuple[str, str]]:
    features = card.features
    widths = {"people": features.person_appearance, "objects": features.object_appearance}
    runs = dict.fromkeys(NATIVE, card.native) | {"tensorrt": card.family in FAMILIES}
    return [
        ("network", f"{card.family}, {card.weights:,} weights, {', '.join(card.precisions)}"),
        ("back ends", ", ".join(name for name in NAMES if runs.get(name, True))),
        ("timing", "offline" if card.decoding.offline else f"live, final after {card.delay:g} s"),
        ("rate", f"{card.rate:g} steps a second"),
        ("joints", ", ".join(card.joints)),
        ("appearance", ", ".join(f"{kind} {width}" for kind, width in widths.items() if width)),
        ("names read", ", ".join(features.names)),
        ("people", ", ".join(card.person_labels)),
        ("objects", ", ".join(card.object_labels)),
        *(("rule", f"{r.name}: for {r.for_:g} s, gaps up to {r.gap:g} s") for r in card.rules),
        ("trained on", f"{len(card.trained_on_clips)} clips" if card.trained_on_clips else ""),
    ]
