"""Our tracks: JSON Lines, a header and then one line a frame."""

from geovis_edge.formats.tracks_jsonl.reader import read_tracks_jsonl
from geovis_edge.formats.tracks_jsonl.writer import TrackWriter, write_tracks

__all__ = ["TrackWriter", "read_tracks_jsonl", "write_tracks"]
