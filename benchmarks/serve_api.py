"""How long the service takes to answer over HTTP, at a small site and at one at its limits.

python -m benchmarks.serve_api [--cameras 200] [--events 1000000]
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import typer

import geovis_edge as gv
from geovis_edge.serve import Service
from geovis_edge.serve.history.schema import APPLICATION_ID, MIGRATIONS
from geovis_edge.serve.history.store import Store
from geovis_edge.serve.settings import CameraSettings, Database, Http, Site
from geovis_edge.simulation.lobby import simulate_crowd

DAY = 86_400
DAYS = 29
WARM_SECONDS, REPEAT_SECONDS = 2.0, 0.3

# Straight into the first schema's table: through the store, a million events would take minutes.
_FILL = """
WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < :events),
    visits AS (SELECT printf('%036d', n) id, printf('%d', n % :cameras) camera,
        iif(n % 7 < 4, 'using', 'waiting') label,
        iif(n % 7 < 4, iif(n % 3, 'atm', 'desk'), NULL) target,
        :first + 1.0 * :span * n / :events start, 3 + n * 7919 % 120000 / 1000.0 length
        FROM numbers)
INSERT INTO events (id, camera, label, target, start_time, end_time, json)
SELECT id, camera, label, target, start, start + length, json_object(
    'id', id, 'camera', camera, 'label', label, 'target', target, 'person', 7,
    'person_ids', json_array(7), 'confidence', 0.9, 'start_time', start,
    'last_seen', start + length, 'end_time', start + length, 'end_reason', 'finished') FROM visits
"""


def fill(path: Path, cameras: int, events: int, first: float) -> None:
    """A month of events, of which one in a hundred is marked true."""
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            f"{MIGRATIONS[0]} PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = 1"
        )
        values = {"events": events, "cameras": cameras, "first": first, "span": DAYS * DAY}
        database.execute(_FILL, values)
    began = time.process_time()
    with closing(Store(path)) as store, store.writing() as database:
        print(f"Upgrading {events:,} events took {time.process_time() - began:.1f} CPU seconds.")
        database.execute("UPDATE events SET mark = 1 WHERE number % 101 = 0")


def requests(first: float) -> dict[str, str]:
    first_day = f"after={first:.0f}&before={first + DAY:.0f}"
    first_week = f"before={first + 7 * DAY:.0f}"
    return {
        "The page": "/",
        "`/healthz`": "/healthz",
        "`/metrics`": "/metrics",
        "`/api/status`": "/api/status",
        "`/api/live`, one camera": "/api/live?camera=0",
        "`/api/live`, all": "/api/live",
        "`/api/events`, the newest 100": "/api/events",
        "The same, of one camera": "/api/events?camera=0",
        "The same, of a camera that has none": "/api/events?camera=new",
        "The same, of a label that has none": "/api/events?label=walking",
        "The same, of a common rule": "/api/events?rule=using",
        "The same, of a rule and a target that never meet": "/api/events?rule=waiting&target=atm",
        "The same, of a target on the oldest day": f"/api/events?target=atm&{first_day}",
        "The same, marked true, of one camera": "/api/events?mark=true&camera=0&target=desk",
        "The same, unmarked, of a rule": "/api/events?mark=none&rule=using",
        "The same, of the oldest day": f"/api/events?{first_day}",
        "The same, of the last minute": f"/api/events?after={first + DAYS * DAY - 60:.0f}",
        "`/api/events.csv`, one camera's oldest day": f"/api/events.csv?camera=0&{first_day}",
        "`/api/choices`": "/api/choices",
        "`/api/counts`, each day, camera, rule and target": "/api/counts?tz=Europe/Berlin",
        "The same, each hour and rule": "/api/counts?tz=Asia/Kolkata&per=hour&by=rule",
        "The same, each hour of one camera": "/api/counts?tz=Asia/Kolkata&per=hour&camera=0",
        "The same, each hour of one day, by all three": f"/api/counts?per=hour&{first_day}",
        "The same, each hour of a week, by all three": f"/api/counts?per=hour&{first_week}",
        "The same, totals": "/api/counts?per=all",
    }


@contextmanager
def running(cameras: int, events: int, first: float) -> Iterator[str]:
    """A service whose cameras each play 3 people, and which has stored events for a month."""
    with TemporaryDirectory() as folder:
        tracks, zones, path = (Path(folder, name) for name in ("a.jsonl", "a.json", "a.db"))
        clip = simulate_crowd(people=3, duration=60).clip
        gv.write_tracks(clip.tracks, tracks)
        gv.write_zones(clip.zones, zones)
        fill(path, cameras, events, first)
        camera = CameraSettings(source=str(tracks), zones=zones)
        site = Site({str(n): camera for n in range(cameras)}, Http(port=0), Database(path))
        with Service(site) as service:
            time.sleep(WARM_SECONDS)
            yield service.url.removeprefix("http://")


def milliseconds(host: str, request: str) -> float:
    seconds: list[float] = []
    with closing(HTTPConnection(host)) as connection:
        while sum(seconds) < REPEAT_SECONDS:
            start = time.perf_counter()
            connection.request("GET", request)
            answer = connection.getresponse()
            body = answer.read()
            seconds.append(time.perf_counter() - start)
            if answer.status != 200:
                raise SystemExit(f"{request}: {body!r}")
    return 1e3 * median(seconds)


def main(cameras: int = 200, events: int = 1_000_000) -> None:
    first = time.time() - DAYS * DAY
    rows = {"Median, ms": ["4 cameras, 1,000 events", f"{cameras} cameras, {events:,} events"]}
    rows["---"] = ["---"] * 2
    for size in ((4, 1000), (cameras, events)):
        with running(*size, first) as host:
            for name, request in requests(first).items():
                rows.setdefault(name, []).append(f"{milliseconds(host, request):.1f}")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    typer.run(main)
