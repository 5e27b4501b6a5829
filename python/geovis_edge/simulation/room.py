"""A lobby's machines, doors and camera. The back wall is z = 0, and the room lies towards +z."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from geovis_edge.data.zone import Zone
from geovis_edge.errors import InputError
from geovis_edge.simulation.camera import BOX_CORNERS, Camera
from geovis_edge.simulation.figure import turned
from geovis_edge.simulation.keyframes import Array
from geovis_edge.tracking.boxes import intersections

Kind = Literal["atm", "check_in", "desk", "table"]
MOST_MACHINES = 6
_PICTURES = ((1920, 1080), (1280, 720), (640, 360), (1280, 960))


@dataclass(frozen=True)
class Machine:
    """Its own axes are y up and z towards the user, from the floor under its panel."""

    name: str
    kind: Kind
    place: Array
    facing: float
    panel_height: float
    """Of the middle of the surface that hands touch."""
    panel: tuple[float, float, float]
    """That surface's width, height and depth."""

    def to_world(self, points: ArrayLike) -> Array:
        return turned(np.asarray(points, np.float64), self.facing) + self.place

    def panel_corners(self) -> Array:
        return self.to_world(BOX_CORNERS * self.panel + (0, self.panel_height, 0))


@dataclass(frozen=True)
class Room:
    width: float
    depth: float
    machines: list[Machine]
    camera: Camera

    def zones(self) -> list[Zone]:
        """Each machine's panel as the camera sees it."""
        boxes = _panel_boxes(self.machines, self.camera).tolist()
        return [Zone(m.name, tuple(box)) for m, box in zip(self.machines, boxes, strict=True)]

    def spot(self, rng: np.random.Generator) -> Array:
        """Anywhere on the floor."""
        x, z = rng.uniform((0.9 - self.width / 2, 0.9), (self.width / 2 - 0.9, self.depth - 0.5))
        return np.array([x, 0, z])

    def door(self, rng: np.random.Generator) -> Array:
        """Somewhere on the room's edge, but not in the back wall."""
        x, _, z = self.spot(rng)
        edges = [(-self.width / 2, 0, z), (self.width / 2, 0, z), (x, 0, self.depth)]
        return np.array(edges[rng.integers(3)], np.float64)


def random_room(rng: np.random.Generator, machines: int | None = None) -> Room:
    """A row of machines, some perhaps on a side wall, seen by a camera overhead."""
    count = int(rng.integers(1, MOST_MACHINES + 1)) if machines is None else machines
    if not 1 <= count <= MOST_MACHINES:
        raise InputError(f"a lobby has 1 to {MOST_MACHINES} machines, but got {machines}.")
    free_standing = rng.random() < 0.2
    while True:
        beside = min(count - 1, int(rng.choice([0, 0, 1, 2])))
        row = np.cumsum(rng.uniform(0.95, 2.0, count - beside))
        width, depth = np.ptp(row) + rng.uniform(5, 8), rng.uniform(6, 9)
        # The camera's bearing from the machines: 0 sees their users' backs.
        bearing = np.radians(rng.uniform(-1, 1) * (150 if free_standing else 80))
        side = -np.sign(bearing)
        spots = [((x - row.mean(), 0, 0.2), 0.0) for x in row]
        spots += [
            ((side * (width / 2 - 0.2), 0, 2 + 1.4 * n), -side * np.pi / 2) for n in range(beside)
        ]
        placed = [
            _machine(n + 1, np.array(at), facing, rng) for n, (at, facing) in enumerate(spots)
        ]
        middle = np.mean([machine.to_world((0, 1, 1)) for machine in placed], axis=0)
        offset = np.array([0, rng.uniform(1.3, 3.2), rng.uniform(3, 6) + 0.5 * count])
        camera = Camera(
            middle + turned(offset, bearing),
            middle + rng.normal(0, (0.8, 0.2, 0.8)),
            rng.uniform(55, 95),
            _PICTURES[rng.integers(len(_PICTURES))],
            rng.normal(0, 0.03),
        )
        if _sees_each(placed, camera):
            return Room(float(width), depth, placed, camera)


def with_desks(room: Room, rng: np.random.Generator) -> Room:
    """A desk in each machine's place. Hands work low on it, so the elbows hardly rise."""
    desks = []
    for number, machine in enumerate(room.machines, 1):
        height, width, depth = rng.uniform((0.78, 0.5, 0.3), (1.05, 0.95, 0.6)).tolist()
        top = (width, 0.08, depth)
        desks.append(Machine(f"desk{number}", "desk", machine.place, machine.facing, height, top))
    return replace(room, machines=desks)


def _machine(number: int, place: Array, facing: float, rng: np.random.Generator) -> Machine:
    width, height = rng.uniform(0.85, 1.2, 2).tolist()
    if rng.random() < 0.5:
        panel = (0.5 * width, 0.45 * height, 0.16)
        return Machine(f"atm{number}", "atm", place, facing, rng.uniform(1.0, 1.2), panel)
    panel = (0.34 * width, 0.32 * height, 0.1)
    return Machine(f"check_in{number}", "check_in", place, facing, rng.uniform(1.0, 1.4), panel)


def _panel_boxes(machines: list[Machine], camera: Camera) -> Array:
    corners = np.reshape([machine.panel_corners() for machine in machines], (-1, 8, 3))
    boxes: Array = camera.box_around(corners) / np.tile(camera.size, 2)
    return boxes


def _sees_each(machines: list[Machine], camera: Camera) -> bool:
    """Each panel and its user down to the knees are in view, and no panel covers another."""
    users = np.array([m.to_world([(0, 1.9, 0.6), (0, 0.5, 0.6)]) for m in machines])
    boxes = _panel_boxes(machines, camera)
    shares = np.append(boxes, camera.project(users) / camera.size)
    apart = np.count_nonzero(intersections(boxes, boxes)) == len(machines)
    return bool(((shares > 0.02) & (shares < 0.98)).all() and apart)
