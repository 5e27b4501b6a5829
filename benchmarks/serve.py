"""The service under many cameras, and under the full form of its fault tests.

python -m benchmarks.serve load [--cameras 200] [--seconds 600] [--model lobby]
python -m benchmarks.serve faults
"""

import os
import platform
import signal
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing
from itertools import count
from math import inf
from multiprocessing import get_context
from pathlib import Path
from socket import IPPROTO_TCP, TCP_NODELAY, socket
from typing import cast
from unittest.mock import patch

import numpy as np
import psutil
import typer
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.properties import VariableByteIntegers
from tests.serve.mosquitto import Mosquitto

from geovis_edge.data.frame import Frame
from geovis_edge.data.update import Update
from geovis_edge.formats.tracks_jsonl import write_tracks
from geovis_edge.formats.zones import write_zones
from geovis_edge.serve import read_site, serve
from geovis_edge.serve.cameras.camera import Camera
from geovis_edge.simulation.lobby import simulate_crowd

RATE, PEOPLE, SCENES, SCENE_SECONDS = 10, 3, 8, 120
BIN_SECONDS = 1e-4
SETTLING_SECONDS = 2

app = typer.Typer(add_completion=False)


def publish(folder: Path, port: int, cameras: int, spread: bool) -> None:
    """Send each camera's frames, stamped with the monotonic time at which each was due.

    paho would need a core of its own for 10,000 messages a second, so it only connects.
    """
    client = Client(CallbackAPIVersion.VERSION2)
    client.connect("127.0.0.1", port, keepalive=0)
    client.loop()
    scenes = [(folder / f"{n}.jsonl").read_bytes().splitlines() for n in range(SCENES)]
    connection = cast(socket, client.socket())
    connection.setsockopt(IPPROTO_TCP, TCP_NODELAY, 1)
    connection.setblocking(True)
    for camera in range(cameras):
        connection.sendall(packet(camera, scenes[camera % SCENES][0], retain=True))
    rests = [[line.partition(b",")[2] for line in scene[1:]] for scene in scenes]
    began, waiting = time.monotonic(), bytearray()
    for step in count():
        for camera in range(cameras):
            due = began + (step + spread * camera / cameras) / RATE
            if (early := due - time.monotonic()) > 0 or len(waiting) > 1 << 16:
                connection.sendall(waiting)
                waiting.clear()
                time.sleep(max(early, 0.001) if early > 0 else 0)
            scene = rests[camera % SCENES]
            rest = scene[(step + 37 * camera) % len(scene)]
            waiting += packet(camera, b'{"time":%.5f,%b' % (due, rest))


def packet(camera: int, payload: bytes, retain: bool = False) -> bytes:
    """An MQTT 3.1.1 PUBLISH at QoS 0."""
    topic = b"tracks/%d" % camera
    body = len(topic).to_bytes(2, "big") + topic + payload
    length: bytes = VariableByteIntegers.encode(len(body))  # type: ignore[no-untyped-call]
    return bytes([0x30 | retain]) + length + body


def write_site(folder: Path, port: int, cameras: int, model: str) -> Path:
    for seed in range(SCENES):
        clip = simulate_crowd(PEOPLE, SCENE_SECONDS, RATE, seed).clip
        write_tracks(clip.tracks, folder / f"{seed}.jsonl")
        write_zones(clip.zones, folder / f"{seed}.json")
    model = str(Path(model).resolve()) if Path(model).suffix else model
    tables = (
        f'cameras.{n} = {{topic = "tracks/{n}", zones = "{n % SCENES}.json", model = "{model}"}}\n'
        for n in range(cameras)
    )
    head = f'http.port = 0\nmqtt = {{host = "127.0.0.1", port = {port}}}\n'
    (folder / "site.toml").write_text(head + "".join(tables))
    return folder / "site.toml"


@app.command()
def load(
    cameras: int = 200,
    seconds: int = 600,
    model: str = "lobby",
    spread: bool = typer.Option(True, help="Or all cameras send at the same instant."),
) -> None:
    """Latency from a frame's sending, through Mosquitto, to its decision; CPU time; memory."""
    latencies = np.zeros(20_000, np.int64)
    decided, me = Camera.decided, psutil.Process()
    flowing, began = threading.Event(), inf

    def timed(camera: Camera, frame: Frame, update: Update) -> None:
        decided(camera, frame, update)
        # By the time at which it was due, so that a frame on its way at either end counts rightly.
        if began <= frame.time < began + seconds:
            waited = time.monotonic() - frame.time
            latencies[min(int(waited / BIN_SECONDS), len(latencies) - 1)] += 1
        elif not flowing.is_set():
            flowing.set()

    def measure() -> None:
        nonlocal began
        flowing.wait()
        time.sleep(SETTLING_SECONDS)
        began, cpu, memory = time.monotonic(), time.process_time(), []
        for _ in range(10):
            time.sleep(seconds / 10)
            memory.append(f"{me.memory_info().rss / 1e6:.0f}")
        cpu = time.process_time() - cpu
        time.sleep(SETTLING_SECONDS)
        frames = int(latencies.sum())
        ranks = np.searchsorted(latencies.cumsum(), [0.5 * frames, 0.99 * frames, frames])
        p50, p99, most = (ranks + 1) * BIN_SECONDS * 1e3
        rows["Frames decided, of those sent"] = f"{frames:,} of {RATE * seconds * cameras:,}"
        rows["Frame to decision: median, p99, most"] = f"{p50:.1f}, {p99:.1f}, {most:.1f} ms"
        rows["CPU of the service"] = (
            f"{cpu / seconds:.0%} of a core, {1e6 * cpu / frames:.0f} µs a frame"
        )
        rows["Memory after each tenth of the run"] = f"{', '.join(memory)} MB"
        os.kill(os.getpid(), signal.SIGTERM)

    rows: dict[str, str] = {}
    with tempfile.TemporaryDirectory() as name, patch.object(Camera, "decided", timed):
        broker = Mosquitto(Path(name))
        site = read_site(write_site(Path(name), broker.port, cameras, model))
        sender = get_context("spawn").Process(
            target=publish, args=(Path(name), broker.port, cameras, spread), daemon=True
        )
        broker.start()
        try:
            sender.start()
            threading.Thread(target=measure, daemon=True).start()
            serve(site)
        finally:
            sender.terminate()
            broker.stop()
        with closing(sqlite3.connect(site.database.path)) as database:
            rows["Events stored"] = (
                f"{database.execute('SELECT count(*) FROM events').fetchone()[0]:,}"
            )
    print(f"{cameras} cameras, {model}, {seconds} s, {os.cpu_count()} {platform.machine()} cores")
    for title, figure in rows.items():
        print(f"| {title} | {figure} |")


@app.command()
def faults() -> None:
    """An outage of a minute, twenty kills and a full disk."""
    full = {"GEOVIS_TEST_OUTAGE_SECONDS": "60", "GEOVIS_TEST_KILLS": "20", "CI": "1"}
    command = [sys.executable, "-m", "pytest", "-vs", "tests/serve/test_faults.py"]
    raise typer.Exit(subprocess.run(command, env=os.environ | full).returncode)


if __name__ == "__main__":
    app()
