"""What one person does in a lobby: walk, stand about, use a machine, fall."""

import numpy as np
from numpy.typing import ArrayLike

from geovis_edge.data.timeline import Segment
from geovis_edge.simulation.actor import Actor
from geovis_edge.simulation.figure import LEFT, RIGHT, SIDES, Build, Motion, pose, turned
from geovis_edge.simulation.keyframes import Array, Keyframes, wander
from geovis_edge.simulation.room import Machine

# How people hold their arms: the main and the other wrist, as metres outwards, above the
# shoulders and ahead; None hangs. Then how far the head bows, and how common it is.
_Wrist = tuple[float, float, float] | None
_HOLDS: dict[str, tuple[_Wrist, _Wrist, float, float]] = {
    "slack": (None, None, 0.05, 0.3),
    "phone": ((0.07, -0.2, 0.27), None, 0.55, 0.15),
    "typing": ((0.06, -0.23, 0.26), (0.06, -0.23, 0.26), 0.6, 0.15),
    "call": ((0.12, 0.06, 0.08), None, 0.1, 0.06),
    "folded": ((-0.1, -0.24, 0.15), (-0.1, -0.27, 0.14), 0.05, 0.1),
    "pockets": ((0.17, -0.47, 0.07), (0.17, -0.47, 0.07), 0.05, 0.1),
    "behind": ((0.04, -0.48, -0.14), (0.04, -0.48, -0.14), 0.05, 0.04),
    "strap": ((0.13, -0.12, 0.13), None, 0.05, 0.05),
    "wallet": ((0.07, -0.33, 0.24), (0.05, -0.35, 0.23), 0.6, 0.05),
}
LOW_HOLDS = ("slack", "pockets", "behind")
_HOLD_NAMES = list(_HOLDS)
_HOLD_ODDS = np.cumsum([hold[3] for hold in _HOLDS.values()])
# Places on a panel, in shares of its width, height and depth.
_SCREEN, _KEYPAD = (0.0, 0.22, -0.15), (0.0, -0.3, 0.3)
_CARD_SLOT, _CASH_SLOT = (0.38, 0.05, 0.0), (0.0, -0.42, 0.1)
_BLEND = 0.4
"""Seconds in which an actor takes over."""


class Visitor:
    """A script, written by calling its actions in order, and then played by `joints`."""

    def __init__(self, id: int, time: float, place: ArrayLike, rng: np.random.Generator) -> None:
        self.id, self.arrival, self.now, self._rng = id, time, time, rng
        self.build = Build.random(rng)
        self.speed = float(np.clip(rng.normal(1.2, 0.2), 0.6, 1.7))
        self.script: list[Segment] = []
        self._hand = RIGHT if rng.random() < 0.88 else LEFT
        self._place = Keyframes(time, place)
        self._heading = Keyframes(time, 0.0)
        self._bend = Keyframes(time, (0, 0, 0))
        self._wrists = [Keyframes(time, self.build.hanging_wrist(side)) for side in (LEFT, RIGHT)]
        self._acts: list[tuple[float, Actor, Array, float]] = []

    @property
    def place(self) -> Array:
        """Where the script has brought them so far."""
        return self._place.last

    def walk(self, *waypoints: Array) -> None:
        for waypoint in waypoints:
            way = waypoint - self.place
            length = float(np.linalg.norm(way))
            if length < 0.05:
                continue
            if length > 1.5:
                self._hold("slack" if self._rng.random() < 0.7 else None, self.now)
            seconds = length / self.speed + 0.5 * (length < 1.5)
            self._face(np.arctan2(way[0], way[2]), 0.5 if self.script else 0.0)
            self._place.move(self.now, seconds, waypoint)
            self._label("walking", seconds)

    def stand(self, seconds: float, facing: float, hold: str | None = None) -> None:
        """Wait, with the arms held one way, or else changing from time to time."""
        if seconds <= 0:
            return
        rng, end, spot = self._rng, self.now + seconds, self.place
        time = self.now
        self._face(facing, 0.7)
        while time < end - 1:
            self._hold(hold, time)
            span = min(rng.uniform(3, 25), end - time)
            if span > 6 and hold is None:
                self._fidget(time + rng.uniform(1.5, span - 4), spot, facing)
            time += span
        self._label("standing", seconds)

    def use(self, machine: Machine, seconds: float) -> None:
        """Work a machine from where they stand: from the first reach until the hand is back."""
        rng, time, end = self._rng, self.now, self.now + seconds
        atm = machine.kind == "atm"
        self._face(machine.facing + np.pi + rng.normal(0, 0.15), 0.4)
        lean = rng.uniform(0.02, 0.22)
        self._hold("slack" if rng.random() < 0.6 else None, time - 0.8)
        self._bend.move(time, 0.8, (lean, 0, rng.uniform(0.15, 0.5)))
        if atm and rng.random() < 0.4:  # The other hand rests on the shelf or shields the keys.
            self._touch(
                machine, 1 - self._hand, time + 2, 0.9, (0.3 * SIDES[self._hand], -0.35, 0.3)
            )
        time += self._touch(machine, self._hand, time, 0.8, _CARD_SLOT if atm else _SCREEN) + 0.8
        while time < end - 2.8:
            if rng.random() < (0.3 if atm else 0.15) and time < end - 5:
                # Reading the screen or waiting for the machine, with the hand away from it.
                away = _HOLDS["wallet" if rng.random() < 0.6 else "slack"][0]
                self._wrists[self._hand].move(time, 0.7, self._wrist(self._hand, away))
                time += min(rng.uniform(1.5, 6), end - 3.5 - time)
            control = _KEYPAD if atm and rng.random() < 0.55 else _SCREEN
            time += self._touch(machine, self._hand, time, 0.7, control)
            for _ in range(rng.integers(1, 6)):
                time += rng.uniform(0.15, 0.9)
                if time < end - 2.5:
                    time += self._touch(machine, self._hand, time, 0.3, control)
        self._touch(machine, self._hand, end - 1.8, 0.5, _CASH_SLOT if atm else _SCREEN)
        self._hold("wallet" if atm else "slack", end - 0.5)
        self._label(machine.kind, seconds, machine.name)

    def work_at(self, table: Machine, seconds: float) -> None:
        """Write, lean on the forearms, or hold papers over the near half of a table."""
        rng, time, end = self._rng, self.now, self.now + seconds
        self._face(table.facing + np.pi + rng.normal(0, 0.25), 0.4)
        while time < end - 1.5:
            if rng.random() < 0.35:
                self._hold(rng.choice(("typing", "wallet")), time)
            else:
                self._bend.move(time, 0.8, (rng.uniform(0, 0.3), 0, rng.uniform(0.2, 0.6)))
                self._touch(table, self._hand, time, 0.8, (-0.15 * SIDES[self._hand], 0.5, 0))
                if rng.random() < 0.8:
                    self._touch(table, 1 - self._hand, time, 0.8, (0.15 * SIDES[self._hand], 0, 0))
            time += rng.uniform(1.5, 8)
        self._hold("slack", end - 0.5)
        self._label(table.kind, seconds, table.name)

    def reach(self, seconds: float, target: str) -> Array:
        """Stretch an arm out and keep it there. Returns the place that the fingers touch."""
        rng, build = self._rng, self.build
        side = self._hand if rng.random() < 0.7 else 1 - self._hand
        outwards, up = np.radians(rng.uniform((-15, -35), (70, 65)))
        way = turned(np.array([0, np.sin(up), np.cos(up)]), SIDES[side] * outwards)
        shoulder = np.array([SIDES[side] * build.shoulder_width / 2, build.shoulder_height, 0])
        wrist = shoulder + way * build.arm * rng.uniform(0.85, 1)
        self._wrists[side].move(self.now, rng.uniform(0.5, 1.0), wrist)
        self._label("reaching", seconds, target)
        self._wrists[side].move(self.now, 0.7, build.hanging_wrist(side))
        return self.place + turned(wrist + 0.13 * way, self._heading.last[0])

    def fall(self, seconds: float, way: str = "forwards") -> None:
        """Fall on the spot, lie for so long, and get up."""
        actor = Actor(self.build, self._rng)
        actor.stay(_BLEND)
        actor.fall(way)
        actor.stay(seconds)
        actor.stand_up()
        actor.stay(_BLEND)
        self.act(actor)

    def act(self, actor: Actor) -> None:
        """Play, from where they stand, the script of an actor who begins and ends standing."""
        heading = self._heading.last[0]
        self._acts.append((self.now, actor, self.place, heading))
        self._place.move(self.now + 1, actor.now - 2, self.place + turned(actor.place, heading))
        self._heading.move(self.now + 1, actor.now - 2, heading + np.radians(actor.heading))
        for row in actor.script:
            self._label(row.label, (row.end or 0) - row.start)

    def joints(self, times: Array) -> Array:
        """(times, 17, 3) in the world."""
        rng = self._rng
        place = self._place.rounded(times, 0.6)
        speed = np.linalg.norm(self._place.rounded(times + 0.05, 0.6) - place, axis=1) / 0.05
        distance = np.cumsum(np.linalg.norm(np.diff(place, axis=0, prepend=place[:1]), axis=1))
        sway = wander(times, 7.0, 3, rng) * (0.018, 0, 0.01)
        wrists = np.stack([wrist.eased(times) for wrist in self._wrists], axis=1)
        wrists += 0.008 * wander(times, 2.5, 6, rng).reshape(-1, 2, 3) + sway[:, None] / 2
        bend = self._bend.eased(times) + wander(times, 6.0, 3, rng) * (0.015, 0.2, 0.06)
        heading = self._heading.eased(times)[:, 0]
        joints = pose(self.build, Motion(place, heading, wrists, bend, sway, speed, distance))
        for start, actor, spot, facing in self._acts:
            share = (np.minimum(times - start, start + actor.now - times) / _BLEND).clip(0, 1)
            acted = turned(actor.joints(times - start), facing) + spot
            joints += (acted - joints) * share[:, None, None]
        return joints

    def _label(self, label: str, seconds: float, target: str | None = None) -> None:
        start, self.now = self.now, self.now + seconds
        if target is None and self.script and self.script[-1].label == label:
            start = self.script.pop().start
        self.script.append(Segment("person", self.id, start, self.now, label, target))

    def _face(self, heading: float, seconds: float, time: float | None = None) -> None:
        turn = (heading - self._heading.last + np.pi) % (2 * np.pi) - np.pi
        start = self.now - 0.2 if time is None else time
        self._heading.move(start, seconds, self._heading.last + turn)

    def _wrist(self, side: int, held: _Wrist) -> Array:
        if held is None:
            return self.build.hanging_wrist(side)
        offset = self._rng.normal(held, 0.025) * (SIDES[side], 1, 1) * self.build.height / 1.7
        return np.add(offset, (0, self.build.shoulder_height, 0))

    def _hold(self, name: str | None, time: float) -> None:
        name = name or _HOLD_NAMES[np.searchsorted(_HOLD_ODDS, self._rng.random() * _HOLD_ODDS[-1])]
        main, other, bow, _ = _HOLDS[name]
        for side, held in ((self._hand, main), (1 - self._hand, other)):
            self._wrists[side].move(time, 0.8, self._wrist(side, held))
        self._bend.move(time, 0.8, (self._rng.normal(0.02, 0.03), 0, bow))

    def _fidget(self, time: float, spot: Array, facing: float) -> None:
        """Shift the feet and look about; or point, or touch the face, and take the hand back."""
        rng = self._rng
        if rng.random() < 0.6:
            self._place.move(time, 1.0, spot + rng.normal(0, (0.08, 0, 0.08)))
            self._face(facing + rng.normal(0, 0.6), 1.2, time)
            return
        wrist = self._wrists[self._hand]
        back = wrist.last
        gesture = (0.22, -0.12, 0.45) if rng.random() < 0.5 else (0.04, 0.08, 0.15)
        wrist.move(time, 0.7, self._wrist(self._hand, gesture))
        wrist.move(time + rng.uniform(1, 2.5), 0.8, back)

    def _touch(
        self, machine: Machine, side: int, time: float, seconds: float, control: ArrayLike
    ) -> float:
        share = np.clip(self._rng.normal(np.asarray(control), (0.13, 0.09, 0.1)), -0.5, 0.5)
        # The fingers touch; the wrist stays a hand's length short and a little below.
        point = machine.to_world(share * machine.panel + (0, machine.panel_height - 0.03, 0.12))
        self._wrists[side].move(time, seconds, turned(point - self.place, -self._heading.last[0]))
        return seconds
