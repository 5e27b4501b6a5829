"""GeoVis-GNN with one thing changed at a time, on CAD-120, leaving one subject out.

python -m benchmarks.ablations ../shared/data [--epochs 15] [--fold subject1] [--only NAME]

Every variant starts from random weights, since the pretrained ones suit some better than others.
"""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

import geovis_edge as gv

BASE = {"pretrained": False, "guess": False, "crowd": 0, "noise": 0}
VARIANTS: dict[str, dict[str, Any]] = {
    "default": {},
    "no-fusion": {"channel_fusion": False},
    "design-a": {"fusion_design": "a"},
    "design-b": {"fusion_design": "b"},
    "design-c": {"fusion_design": "c"},
    "top-down": {"top_down": True},
    "no-graph": {"entity_graph": False},
    "gcn": {"keypoint_attention": False},
    "pretrained": {"pretrained": True},
    "two-objects": {"near_objects": 2},
    "absolute": {"absolute": True},
    "no-viterbi": {"viterbi": 0},
    "names": {"names": "all"},
}


def main(
    data: Annotated[Path, typer.Argument(help="The folder that holds cad120/.")],
    epochs: int = 70,
    fold: Annotated[list[str] | None, typer.Option(show_default="all")] = None,
    only: Annotated[list[str] | None, typer.Option(help=", ".join(VARIANTS))] = None,
) -> None:
    folds = [f for f in gv.read_dataset(data / "cad120").folds() if not fold or f.name in fold]
    print("| `--set` | Sub-activity | Affordance | Sub-activity F1@50 by fold |\n|---|---|---|---|")
    for name in only or VARIANTS:
        settings, reports = BASE | {"epochs": epochs} | VARIANTS[name], []
        for each in folds:
            trained = gv.train(each.train, settings=settings)
            reports.append(gv.evaluate(each.test, trained.recognizer()))
        f1 = np.array([[[*r.people.f1.values()], [*r.objects.f1.values()]] for r in reports])
        cells = [
            " ".join(f"`{key}={str(value).lower()}`" for key, value in VARIANTS[name].items()),
            *(" / ".join(f"{mean:.1f}" for mean in kind) for kind in f1.mean(0)),
            ", ".join(f"{score:.1f}" for score in f1[:, 0, -1]),
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
