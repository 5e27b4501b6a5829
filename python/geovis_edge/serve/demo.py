"""A site that needs no camera."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from geovis_edge.formats.tracks_jsonl import write_tracks
from geovis_edge.formats.zones import write_zones
from geovis_edge.serve.settings import CameraSettings, Database, Site
from geovis_edge.simulation.lobby import lobby_demo


@contextmanager
def demo_site() -> Iterator[Site]:
    """One camera that plays the simulated lobby in a loop. Its events and zones are not kept."""
    with TemporaryDirectory(prefix="geovis-demo-") as name:
        folder, clip = Path(name), lobby_demo().clip
        tracks, zones = folder / "lobby.jsonl", folder / "zones.json"
        write_tracks(clip.tracks, tracks)
        write_zones(clip.zones, zones)
        camera = CameraSettings(source=str(tracks), zones=zones)
        yield Site({"simulated lobby": camera}, database=Database(folder / "geovis.db"))
