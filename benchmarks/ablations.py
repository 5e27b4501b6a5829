"""GeoVis-GNN with one thing changed at a time, on one fold of CAD-120 and a short schedule.

python -m benchmarks.ablations ../shared/data
"""

import argparse
from pathlib import Path
from typing import Any

import geovis_edge as gv

TEST_GROUP = "subject1"
SHORT = {"epochs": 15, "crowd": 0, "noise": 0}
VARIANTS: dict[str, dict[str, Any]] = {
    "the `geovis` preset": {},
    "the same, another seed": {"seed": 1},
    "no entity graph": {"entity_graph": False},
    "no channel fusion": {"channel_fusion": False},
    "GCN for GAT": {"keypoint_attention": False},
    "the nearest 2 objects, not 4": {"near_objects": 2},
    "absolute coordinates": {"absolute": True},
    "no Viterbi": {"viterbi": 0},
    "object names as appearance": {"names": "all"},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds cad120/")
    dataset = gv.read_dataset(parser.parse_args().data / "cad120")
    print("| Variant | `--set` | Sub-activity | Affordance |\n|---|---|---|---|")
    for name, changes in VARIANTS.items():
        trained = gv.train(dataset, exclude=[TEST_GROUP], settings=SHORT | changes)
        report = gv.evaluate(dataset, trained.recognizer(), [TEST_GROUP])
        option = " ".join(f"`{key}={str(value).lower()}`" for key, value in changes.items())
        scores = (
            " / ".join(f"{f1:.1f}" for f1 in kind.f1.values())
            for kind in (report.people, report.objects)
        )
        print(f"| {name} | {option} | {' | '.join(scores)} |", flush=True)


if __name__ == "__main__":
    main()
