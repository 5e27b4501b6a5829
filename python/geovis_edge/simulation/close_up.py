"""People at a table or at shelves, seen by a camera that is near and may be steep."""

from dataclasses import replace

import numpy as np

from geovis_edge.data.dataset import Clip
from geovis_edge.data.zone import Zone
from geovis_edge.simulation.camera import BOX_CORNERS, Camera
from geovis_edge.simulation.figure import turned
from geovis_edge.simulation.keyframes import Array
from geovis_edge.simulation.lobby import UNBROKEN, Lobby, film
from geovis_edge.simulation.noise import TrackerNoise
from geovis_edge.simulation.recording import frame_times
from geovis_edge.simulation.room import Machine, Room
from geovis_edge.simulation.traffic import Traffic
from geovis_edge.simulation.visitor import Visitor

_WIDTH, _DEPTH = 6.0, 5.0


def simulate_table(
    seed: int = 0, duration: float = 600.0, rate: float = 15.0, *, noise: TrackerNoise = UNBROKEN
) -> Lobby:
    """A lobby with one small table, which its user's back hides together with both hands."""
    times, rng = frame_times(duration, rate), np.random.default_rng(seed)
    height, width, depth = rng.uniform((0.85, 0.3, 0.25), (1.2, 0.8, 0.6)).tolist()
    table = Machine("table", "table", np.zeros(3), 0.0, height, (width, 0.04, depth))
    camera = _camera(np.array([0, 1, 0.4]), rng.normal(0, 0.3), 20, rng)
    room = Room(_WIDTH, _DEPTH, [table], camera)
    visitors = Traffic(room, duration, rng).visitors
    return film(f"table-{seed}", room, visitors, times, duration, noise, rng)


def simulate_shopper(
    seed: int = 0, duration: float = 15.0, rate: float = 10.0, *, noise: TrackerNoise = UNBROKEN
) -> Clip:
    """One person is `walking`, `standing`, or `reaching` for a thing, whose box is a zone."""
    times, rng = frame_times(duration, rate), np.random.default_rng(seed)
    camera = _camera(np.array([0, 1.2, 0]), rng.uniform(-np.pi, np.pi), 5, rng)
    shopper, things = Visitor(1, -rng.uniform(0, 4), (0, 0, 1.5), rng), list[Zone]()
    while shopper.now < duration:
        if not shopper.script or rng.random() < 0.4:
            shopper.walk(rng.uniform(-1, 1, 3) * (0.8, 0, 0.8))
        shopper.stand(rng.uniform(1.1, 3.5), rng.uniform(-np.pi, np.pi))
        if rng.random() < 0.45:
            name = f"thing{len(things) + 1}"
            corners = shopper.reach(rng.uniform(1, 2.5), name) + BOX_CORNERS * rng.uniform(
                0.08, 0.25
            )
            things.append(
                Zone(name, tuple((camera.box_around(corners) / np.tile(camera.size, 2)).tolist()))
            )
    room = Room(_WIDTH, _DEPTH, [], camera)
    scene = film(f"shopper-{seed}", room, [shopper], times, duration, noise, rng)
    return replace(scene.paper_clip, zones=things)


def _camera(aim: Array, bearing: float, least_pitch: float, rng: np.random.Generator) -> Camera:
    """Its lens is wide enough for an arm's reach all round `aim`."""
    pitch, distance = np.radians(rng.uniform(least_pitch, 45)), rng.uniform(2.8, 5.5)
    offset = turned(distance * np.array([0, np.sin(pitch), np.cos(pitch)]), bearing)
    return Camera(aim + offset, aim, 100.0, (1280, 1280), rng.normal(0, 0.03))
