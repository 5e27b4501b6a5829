"""The label check of the CUDA back end against PyTorch, for the bundled models on real clips.

python -m benchmarks.gpu.labels ../shared/data [--model tabletop]
"""

from pathlib import Path

import typer

import geovis_edge as gv
from benchmarks.models import real_clips
from geovis_edge.evaluation.label_check import check_labels, timelines_of
from geovis_edge.runtime.backends import cuda
from geovis_edge.runtime.model_file import bundled_models
from geovis_edge.training import load_model


def main(data: Path, model: list[str] | None = None) -> None:
    """`data` holds cad120/ and uw_iom/."""
    for name in model or bundled_models():
        trained = load_model(name)
        clips = real_clips(trained.card, data)
        reference = timelines_of(trained.recognizer(), clips)
        for precision in cuda.precisions(trained.card):
            check = check_labels(reference, gv.Recognizer(name, "cuda", precision=precision), clips)
            print(f"{name} in {precision} {check}", flush=True)


if __name__ == "__main__":
    typer.run(main)
