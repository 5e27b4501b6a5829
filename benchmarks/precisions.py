"""The label check of each reduced precision, for the bundled models on real clips.

python -m benchmarks.precisions ../shared/data [--stamp]
"""

from pathlib import Path

import typer

import geovis_edge as gv
from benchmarks.models import real_clips
from geovis_edge.runtime.model_file import BUNDLED, bundled_models
from geovis_edge.training import load_model, stamp_precisions
from geovis_edge.training.precisions import check_precisions


def main(data: Path, model: list[str] | None = None, stamp: bool = False) -> None:
    """`data` holds cad120/ and uw_iom/. `stamp` writes the result into the bundled files."""
    for name in model or bundled_models():
        trained = load_model(name)
        clips = real_clips(trained.card, data)
        if stamp:
            checks = stamp_precisions(BUNDLED / f"{name}.onnx", gv.Dataset(clips))
        else:
            checks = check_precisions(trained, clips)
        for precision, check in checks.items():
            print(f"{name} in {precision} {check}", flush=True)


if __name__ == "__main__":
    typer.run(main)
