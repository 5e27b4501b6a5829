"""Two people's interactions: the share of SBU's clips labelled right, over its five folds.

python -m benchmarks.sbu ../shared/data
"""

import argparse
from pathlib import Path
from statistics import mean

import geovis_edge as gv

# The clips last a second or two, and hold one label each.
SETTINGS = {
    "epochs": 60,
    "batch": 16,
    "speed": 1.3,
    "crowd": 0,
    "noise": 0,
    "mirror": "yes",
    "viterbi": 10,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds sbu/")
    scores = []
    for fold in gv.read_dataset(parser.parse_args().data / "sbu").folds():
        trained = gv.train(fold.train, preset="geovis-offline", settings=SETTINGS)
        report = gv.evaluate(fold.test, trained.recognizer(), given_segments=True)
        scores.append(report.people.clip_accuracy)
        print(f"{fold.name}: {scores[-1]:.1f}% of {len(fold.test.clips)} clips", flush=True)
    print(f"mean: {mean(scores):.1f}%")


if __name__ == "__main__":
    main()
