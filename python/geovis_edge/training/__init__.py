"""Training a model on labelled clips. Needs the `train` extra."""

from geovis_edge.errors import needs_extra

with needs_extra("train"):
    from geovis_edge.training.attention import attention_at
    from geovis_edge.training.precisions import stamp_precisions
    from geovis_edge.training.run import train
    from geovis_edge.training.settings import PRESETS, Settings
    from geovis_edge.training.trained import Trained, load_checkpoint, load_model

__all__ = [
    "PRESETS",
    "Settings",
    "Trained",
    "attention_at",
    "load_checkpoint",
    "load_model",
    "stamp_precisions",
    "train",
]
