"""Training a model on labelled clips. Needs the `train` extra."""

from geovis_edge.errors import needs_extra

with needs_extra("train"):
    from geovis_edge.training.run import Trained, load_checkpoint, train
    from geovis_edge.training.settings import PRESETS, Settings

__all__ = ["PRESETS", "Settings", "Trained", "load_checkpoint", "train"]
