"""Public datasets in the layouts of their authors."""

from pathlib import Path

from geovis_edge.data.dataset import Dataset
from geovis_edge.errors import InputError
from geovis_edge.formats.atomic import PathLike
from geovis_edge.formats.published.cad120 import read_cad120
from geovis_edge.formats.published.derived_features import read_derived_features

__all__ = ["read_published_dataset"]


def read_published_dataset(folder: PathLike) -> Dataset:
    """Read MPHOI-72, MPHOI-120, Bimanual Actions or CAD-120, with the authors' folds."""
    root = Path(folder)
    if labels := sorted(root.glob("[!.]*ground_truth_labels.json")):
        return read_derived_features(labels[0])
    if listings := sorted(root.rglob("activityLabel.txt")):
        return read_cad120(listings)
    raise InputError(
        f"{root}: expected the folder of MPHOI-72, MPHOI-120 or Bimanual Actions, which has"
        " *_ground_truth_labels.json, or CAD-120's annotations, which have activityLabel.txt."
    )
