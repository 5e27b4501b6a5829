"""The CPU time of `geovis train` on one fold of CAD-120, and the share of it that data takes.

python -m benchmarks.training ../shared/data [--epochs 70]
"""

import resource
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any
from unittest.mock import patch

import typer

import geovis_edge as gv
from geovis_edge.training import Trained, run, survey
from geovis_edge.training.batches import Batches

LOADING, BATCHES = "Reading and surveying the files", "Augmenting, features and batches"
PARTS = (
    (LOADING, run, "read_dataset"),
    (LOADING, survey, "read_contents"),
    (LOADING, run, "batches_of"),
    (LOADING, run, "fingerprint"),
    (BATCHES, Batches, "make"),
    ("The label check of the precisions", run, "with_precisions"),
    ("Writing the model file", Trained, "save"),
)


def main(
    data: Annotated[Path, typer.Argument(help="The folder that holds cad120/.")],
    epochs: Annotated[int | None, typer.Option(show_default="the preset's")] = None,
) -> None:
    seconds: dict[str, float] = defaultdict(float)

    def timed(part: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            start = time.process_time()
            result = function(*arguments, **options)
            seconds[part] += time.process_time() - start
            return result

        return call

    with ExitStack() as stack:
        for part, owner, name in PARTS:
            stack.enter_context(patch.object(owner, name, timed(part, getattr(owner, name))))
        model = Path(stack.enter_context(TemporaryDirectory()), "model.onnx")
        settings = {"epochs": epochs} if epochs else {}
        gv.train(data / "cad120", model, exclude=["subject1"], settings=settings)
    whole = time.process_time()
    print("| Part | CPU time | Share |\n|---|---|---|")
    for part, took in {**seconds, "All, from the start of Python": whole}.items():
        print(f"| {part} | {took:.1f} s | {took / whole:.1%} |")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB")


if __name__ == "__main__":
    typer.run(main)
