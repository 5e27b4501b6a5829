"""A site that needs no camera. Everything in it is simulated."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from geovis_edge.data.rule import FALLEN
from geovis_edge.data.zone import Area
from geovis_edge.formats.tracks_jsonl import write_tracks
from geovis_edge.formats.zones import write_zones
from geovis_edge.serve.history.record import Record
from geovis_edge.serve.history.store import Store
from geovis_edge.serve.site_file import FiledSite, parse_site
from geovis_edge.simulation.lobby import UNBROKEN, lobby_demo, simulate_fall, simulate_lobby

_SITE = """
[cameras."simulated lobby"]
source = "lobby.jsonl"
zones = "lobby.json"

[[cameras."simulated lobby".rules]]
name = "queue"
area = "before_machines"
people = 2
for = 5

[cameras."simulated corridor"]
source = "corridor.jsonl"
zones = "corridor.json"
labels = []
rules = [{name = "fall", label = "fallen"}]

[cameras."simulated hall"]
source = "hall.jsonl"
zones = "hall.json"
"""
_BEFORE_MACHINES = Area("before_machines", ((0.4, 0.52), (0.76, 0.66), (0.62, 0.97), (0.24, 0.72)))
# Camera, rule, label, target, events in a busy hour, and usual seconds.
_PAST = [
    ("simulated lobby", "using", "using", "atm", 4, 45),
    ("simulated lobby", "using", "using", "check_in", 2, 25),
    ("simulated lobby", "queue", None, None, 1, 70),
    ("simulated corridor", "fall", FALLEN, None, 0.04, 20),
]
_PAST_HOURS = 7 * 24


@contextmanager
def demo_site() -> Iterator[FiledSite]:
    """Three cameras that play simulated scenes in a loop, and a past week. Nothing is kept."""
    with TemporaryDirectory(prefix="geovis-demo-") as name:
        folder = Path(name)
        scenes = {
            "lobby": (lobby_demo().clip, [_BEFORE_MACHINES]),
            "corridor": (simulate_fall(), []),
            "hall": (simulate_lobby(3, 60, 10, machines=2, noise=UNBROKEN).clip, []),
        }
        for stem, (clip, areas) in scenes.items():
            write_tracks(clip.tracks, folder / f"{stem}.jsonl")
            write_zones(clip.zones, folder / f"{stem}.json", areas)
        site = parse_site(_SITE, folder / "site.toml")
        with closing(Store(site.database.path)) as store:
            store.write(sorted(_past_events(), key=lambda record: record.start_time))
        yield replace(site, simulated=True)


def _past_events() -> Iterator[Record]:
    random, now = Random(0), time.time()
    for number, (camera, rule, label, target, per_hour, seconds) in enumerate(_PAST):
        for person in range(round(per_hour * _PAST_HOURS)):
            start = now - 600 - random.uniform(0, 3600 * _PAST_HOURS)
            end = start + seconds * random.lognormvariate(0, 0.4)
            # Most come around one o'clock, and few at night.
            if abs(datetime.fromtimestamp(start).hour - 13) <= abs(random.gauss(0, 6)):
                yield Record(
                    id=f"simulated-{number}-{person}",
                    camera=camera,
                    rule=rule,
                    label=label,
                    target=target,
                    person=person,
                    person_ids=(person,),
                    confidence=None,
                    start_time=start,
                    last_seen=end,
                    end_time=end,
                    end_reason="finished",
                )
