"""Who does what, to which object, from when to when."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from geovis_edge.data.dataset import Clip, Dataset
from geovis_edge.data.frame import Frame
from geovis_edge.data.rule import Rule
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.data.timeline import Segment, Timeline
from geovis_edge.data.tracks import Tracks
from geovis_edge.data.update import BatchUpdate, Guess, Update
from geovis_edge.data.zone import Area, Zone
from geovis_edge.errors import BackendError, GeoVisError, InputError, ModelError
from geovis_edge.formats.dataset import read_dataset, write_dataset
from geovis_edge.formats.events import read_events, write_events
from geovis_edge.formats.rules import read_rules
from geovis_edge.formats.timeline import read_timeline, write_timeline
from geovis_edge.formats.tracks import read_tracks
from geovis_edge.formats.tracks_jsonl import TrackWriter, write_tracks
from geovis_edge.formats.zones import read_areas, read_zones, write_zones
from geovis_edge.runtime.batch import Batch
from geovis_edge.runtime.events import Event, Events
from geovis_edge.runtime.recognizer import Recognizer
from geovis_edge.runtime.stream import Stream

if TYPE_CHECKING:
    from geovis_edge.evaluation import evaluate as evaluate
    from geovis_edge.evaluation import summarize as summarize
    from geovis_edge.runtime.backends.tensorrt.export import export_tensorrt as export_tensorrt
    from geovis_edge.training import train as train
    from geovis_edge.video import read_video as read_video
    from geovis_edge.zones import mine_zones as mine_zones

__all__ = [
    "Area",
    "BackendError",
    "Batch",
    "BatchUpdate",
    "Clip",
    "Dataset",
    "Event",
    "Events",
    "Frame",
    "GeoVisError",
    "Guess",
    "InputError",
    "ModelError",
    "Recognizer",
    "Rule",
    "Segment",
    "Skeleton",
    "Stream",
    "Timeline",
    "TrackWriter",
    "Tracks",
    "Update",
    "Zone",
    "read_areas",
    "read_dataset",
    "read_events",
    "read_rules",
    "read_timeline",
    "read_tracks",
    "read_zones",
    "write_dataset",
    "write_events",
    "write_timeline",
    "write_tracks",
    "write_zones",
]

# Imported at first use: these are slow to load, or need an extra.
_LAZY = {
    "evaluate": "evaluation",
    "summarize": "evaluation",
    "export_tensorrt": "runtime.backends.tensorrt.export",
    "train": "training",
    "read_video": "video",
    "mine_zones": "zones",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
