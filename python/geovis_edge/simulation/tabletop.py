"""People behind a table who drink from a cup and move a box, labelled as CAD-120 is.

Durations, box sizes and the places where labels change follow that data's medians. There a hand
is already under way when `reaching` starts, and still slowing when `drinking` or `placing` does.
"""

from dataclasses import dataclass, field
from itertools import cycle

import msgspec
import numpy as np

from geovis_edge.data.chunk import Chunk, Floats, Sightings
from geovis_edge.data.dataset import Clip
from geovis_edge.data.frame import Id
from geovis_edge.data.timeline import Segment, Timeline
from geovis_edge.errors import InputError
from geovis_edge.simulation.camera import Camera
from geovis_edge.simulation.figure import LEFT, RIGHT, SIDES, SKELETON, Build, Motion, pose
from geovis_edge.simulation.keyframes import Array, Keyframes, wander
from geovis_edge.simulation.recording import as_tracks, frame_times

AFFORDANCES = {
    "reaching": "reachable",
    "moving": "movable",
    "drinking": "drinkable",
    "placing": "placeable",
}
_SEAT_WIDTH = 1.5
_SIZES = {"cup": (0.17, 0.19), "box": (0.36, 0.23), "bowl": (0.28, 0.18)}


def tabletop_demo(rate: float = 30.0) -> Clip:
    """One person drinks from a cup, and then moves a box."""
    return _film("tabletop-demo", [_Diner(1, Build())], 2, frame_times(17.0, rate), seed=0)


def simulate_tabletop(
    people: int = 3, objects: int = 5, duration: float = 60.0, rate: float = 10.0, seed: int = 0
) -> Clip:
    """People side by side, each repeating the demo's script at a pace of their own.

    Everyone gets a cup, then a box; further objects are bowls that nobody touches. All people
    and objects are in every frame.
    """
    if people < 0 or objects < 0:
        raise InputError(f"expected counts of 0 or more, but got {people} and {objects}.")
    rng = np.random.default_rng(seed)
    diners = [
        _Diner(seat + 1, Build.random(rng), rng.uniform(0.85, 1.2), rng.uniform(0.5, 4.0))
        for seat in range(people)
    ]
    return _film(f"tabletop-{seed}", diners, objects, frame_times(duration, rate), seed)


class _Thing:
    """An object, on the axes of the body whose seat it is at."""

    def __init__(self, name: str, seat: int, number: int, build: Build) -> None:
        self.name, self.seat, self.id = name, seat, f"{name}{number}"
        self.size = np.array(_SIZES[name])
        far = (0.45 * np.sin(2.4 * number), 0.85)
        x, z = {"cup": (-0.46, 0.36), "box": (0.62, 0.3), "bowl": far}[name]
        # The table is at each person's hips, so that short and tall ones reach alike.
        scale = build.arm / Build().arm
        self.home = np.array([x * scale, build.hip_height + self.size[1] / 2, z * scale])
        self.centre = Keyframes(0.0, self.home)
        self.lift = Keyframes(0.0, np.zeros(3))


@dataclass
class _Diner:
    """One person's script."""

    id: int
    build: Build
    pace: float = 1.0
    first_pause: float = 2.0
    now: float = 0.0
    script: list[Segment] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._rests = [
            np.array([0.17 * side, self.build.hip_height + 0.02, 0.14]) for side in SIDES
        ]
        self.wrists = [Keyframes(0.0, rest) for rest in self._rests]
        self.lifts = [Keyframes(0.0, np.zeros(3)) for _ in SIDES]
        self.bend = Keyframes(0.0, (0.04, 0, 0.1))

    def act(self, things: list[_Thing], duration: float) -> None:
        """Handle each thing in turn until the time is up."""
        self._begin("idle", self.first_pause if things else duration / self.pace)
        for thing in cycle(things):
            if self.now >= duration:
                break
            side, handle = (RIGHT, self._drink) if thing.name == "cup" else (LEFT, self._shift)
            self._reach(thing, side)
            handle(thing, side)
            self._begin("placing", 1.2, thing)
            self._move(self.wrists[side], -0.3, 0.9, self._rests[side])
            self._move(self.bend, -0.3, 1.0, (0.04, 0, 0.1))
            self._begin("idle", 2.2)

    def _reach(self, thing: _Thing, side: int) -> None:
        self._move(self.wrists[side], -0.3, 1.3, thing.centre.last + self._grip(thing, side))
        self._move(self.bend, -0.3, 1.3, (0.16, 0.5 * SIDES[side], 0.35))
        self._begin("reaching", 1.2, thing)

    def _drink(self, cup: _Thing, side: int) -> None:
        mouth = np.array([-0.05, self.build.shoulder_height + 0.14, 0.2])
        self._carry(cup, side, -0.1, 1.85, mouth)
        self._move(self.bend, 0.0, 1.7, (0.0, 0, -0.15))
        self._begin("moving", 1.4, cup)
        self._carry(cup, side, 0.35, 0.9, np.add(mouth, (0.01, 0.04, -0.02)))
        self._begin("drinking", 1.8, cup)
        self._carry(cup, side, -0.4, 1.9, cup.home)
        self._move(self.bend, -0.3, 1.6, (0.16, -0.4, 0.35))
        self._begin("moving", 1.15, cup)

    def _shift(self, box: _Thing, side: int) -> None:
        at_home = np.array_equal(box.centre.last, box.home)
        self._carry(box, side, -0.2, 2.3, box.home + at_home * np.array([-0.62, 0, 0.14]))
        for lift in (box.lift, self.lifts[side]):
            self._move(lift, -0.15, 1.05, (0, 0.14, 0))
            self._move(lift, 0.9, 1.3, (0, 0, 0))
        self._begin("moving", 1.8, box)

    def _grip(self, thing: _Thing, side: int) -> Array:
        """From the centre of a held thing to the wrist."""
        if thing.name == "cup":
            return np.array([0.1 * SIDES[side], -0.04, -0.05])
        return np.array([-0.1, 0.08, -0.12])

    def _carry(self, thing: _Thing, side: int, delay: float, seconds: float, to: Array) -> None:
        self._move(thing.centre, delay, seconds, to)
        self._move(self.wrists[side], delay, seconds, to + self._grip(thing, side))

    def _move(
        self, part: Keyframes, delay: float, seconds: float, to: Array | tuple[float, ...]
    ) -> None:
        part.move(self.now + delay * self.pace, seconds * self.pace, to)

    def _begin(self, label: str, seconds: float, thing: _Thing | None = None) -> None:
        start, self.now = self.now, self.now + seconds * self.pace
        target = thing.id if thing else None
        self.script.append(Segment("person", self.id, start, self.now, label, target))

    def joints(self, times: Array, seat: Array, rng: np.random.Generator) -> Array:
        hands = zip(self.wrists, self.lifts, strict=True)
        wrists = np.stack([wrist.eased(times) + lift.eased(times) for wrist, lift in hands], axis=1)
        wrists += 0.002 * wander(times, 2.0, 6, rng).reshape(-1, 2, 3)
        bend = self.bend.eased(times) + 0.01 * wander(times, 4.0, 3, rng)
        sway = wander(times, 5.0, 3, rng) * (0.005, 0, 0.004)
        still = np.zeros(len(times))
        place = np.tile(seat, (len(times), 1))
        return pose(self.build, Motion(place, still, wrists, bend, sway, still, still))


def _film(name: str, diners: list[_Diner], objects: int, times: Array, seed: int) -> Clip:
    rng = np.random.default_rng(seed)
    frames, count = len(times), max(len(diners), 1)
    duration = float(times[-1]) + (float(times[1]) if frames > 1 else 1e-3)
    seats = np.outer(np.arange(count) - (count - 1) / 2, (_SEAT_WIDTH, 0, 0))
    position = np.array([0, 1.45, 1.7 + 0.8 * _SEAT_WIDTH * count])
    camera = Camera(position, np.array([0, 1.1, 0]), 60.0, (1920, 1080))

    handled = [(kind, seat, seat + 1) for kind in ("cup", "box") for seat in range(len(diners))]
    bowls = [("bowl", number % count, number + 1) for number in range(objects - len(handled))]
    builds = [diner.build for diner in diners] or [Build()]
    things = [_Thing(kind, seat, n, builds[seat]) for kind, seat, n in (handled + bowls)[:objects]]

    keypoints = np.ones((frames, len(diners), len(SKELETON), 3), np.float32)
    for seat, diner in enumerate(diners):
        diner.act([t for t in things if t.seat == seat and t.name != "bowl"], duration)
        keypoints[:, seat, :, :2] = camera.project(diner.joints(times, seats[seat], rng))
    script = [
        msgspec.structs.replace(segment, end=min(segment.end or duration, duration))
        for diner in diners
        for segment in diner.script
        if segment.start < duration
    ]

    boxes = np.empty((frames, objects, 4), np.float32)
    for column, thing in enumerate(things):
        centres = thing.centre.eased(times) + thing.lift.eased(times) + seats[thing.seat]
        diagonal = np.outer((-0.5, 0.5), (*thing.size, 0))
        boxes[:, column] = camera.box_around(centres[:, None] + diagonal)

    people = _in_every_frame([diner.id for diner in diners], keypoints, None)
    seen = _in_every_frame([thing.id for thing in things], boxes, [thing.name for thing in things])
    tracks = as_tracks(Chunk(times, people, seen), SKELETON, camera.size, name)
    affordances = [row for thing in things for row in _affordances(thing.id, script, duration)]
    return Clip(name, "simulated", tracks, Timeline(script + affordances), [])


def _in_every_frame(
    ids: list[Id | None], values: Floats, names: list[str | None] | None
) -> Sightings:
    frames = len(values)
    rows = values.reshape(-1, *values.shape[2:])
    return Sightings(
        np.arange(frames + 1) * len(ids), ids * frames, rows, names * frames if names else None
    )


def _affordances(thing: str, script: list[Segment], duration: float) -> list[Segment]:
    rows, now = [], 0.0
    for action in (segment for segment in script if segment.target == thing):
        if action.start > now:
            rows.append(Segment("object", thing, now, action.start, "stationary"))
        now = action.end or duration
        rows.append(Segment("object", thing, action.start, now, AFFORDANCES[action.label]))
    return rows + [Segment("object", thing, now, duration, "stationary")] * (now < duration)
