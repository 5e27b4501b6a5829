"""Timelines in any format that we know."""

from collections.abc import Iterable
from pathlib import Path

from geovis_edge.data.timeline import Segment, Timeline
from geovis_edge.formats.atomic import PathLike
from geovis_edge.formats.timeline_csv import read_timeline_csv, write_timeline_csv


def read_timeline(path: PathLike) -> Timeline:
    """Read our CSV."""
    return Timeline(segment for segment, _ in read_timeline_csv(Path(path)))


def write_timeline(timeline: Iterable[Segment], path: PathLike) -> None:
    """Write CSV."""
    write_timeline_csv(Timeline(timeline), path)
