"""Someone who sits down, bends, lies down, falls and gets up, all on one spot."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from geovis_edge.data.timeline import Segment
from geovis_edge.simulation import postures
from geovis_edge.simulation.figure import Build, turned
from geovis_edge.simulation.keyframes import Array, Keyframes, wander
from geovis_edge.simulation.postures import PITCH, Posture, joints_of

WAYS = ("forwards", "backwards", "sideways")


class Actor:
    """A script from time 0, written by calling its actions in order, and played by `joints`.

    They start at the origin, facing +z. A fall goes straight to `lying`, whereas whoever lies down
    at leisure is `bending` in between.
    """

    def __init__(
        self, build: Build, rng: Generator, start: Posture | None = None, label: str = "standing"
    ) -> None:
        self.build, self.now, self.rng = build, 0.0, rng
        self._parts = [Keyframes(0, part.ravel()) for part in start or postures.standing(rng)]
        self._heading, self._place = Keyframes(0, 0.0), Keyframes(0, (0, 0, 0))
        self._changes: list[tuple[float, str, str | None]] = [(0.0, label, None)]
        self._restless = rng.choice((0.05, 0.5, 1.0, 2.0))

    @property
    def posture(self) -> Posture:
        """Where the script has brought them so far."""
        trunk, arms, legs = (part.last for part in self._parts)
        return Posture(trunk, arms.reshape(2, 4), legs.reshape(2, 4))

    @property
    def place(self) -> Array:
        return self._place.last

    @property
    def heading(self) -> float:
        """Degrees."""
        return float(self._heading.last[0])

    @property
    def label(self) -> str:
        return self._changes[-1][1]

    @property
    def script(self) -> list[Segment]:
        """The labels, as those of person 1."""
        ends = [*(change[0] for change in self._changes[1:]), self.now]
        spans = zip(self._changes, ends, strict=True)
        return [
            Segment("person", 1, at, end, label, aim) for (at, label, aim), end in spans if end > at
        ]

    def mark(self, delay: float, label: str, target: str | None = None) -> None:
        """Change the label, `delay` seconds from now."""
        if (label, target) != self._changes[-1][1:]:
            self._changes.append((max(self.now + delay, self._changes[-1][0]), label, target))

    def move(self, posture: Posture, seconds: float) -> None:
        for part, value in zip(self._parts, posture, strict=True):
            part.move(self.now, seconds, value.ravel())
        self.now += seconds

    def step(self, place: Array, heading: float, seconds: float) -> None:
        """Shuffle and turn, during whatever comes next."""
        turn = (heading - self._heading.last + 180) % 360 - 180
        self._heading.move(self.now, seconds, self._heading.last + turn)
        self._place.move(self.now, seconds, place)

    def stay(self, seconds: float) -> None:
        """Keep the posture. Unless they lie, the arms change from time to time."""
        end = self.now + seconds
        while (time := self.now + self.rng.exponential(3 + seconds / 4)) < end - 1:
            self.now = time
            if self.label in ("standing", "sitting"):
                self.move(self.posture._replace(arms=postures.idle_arms(self.rng)), 0.9)
        self.now = end

    def bend(self) -> None:
        self._slide(self.rng.normal((0, 0, 0.1), (0.1, 0, 0.15)), 0.6)
        self._change(postures.bending(self.rng), "bending", self.rng.uniform(0.6, 1.5), 0.4)

    def sit_down(self) -> None:
        seat, seconds = postures.sitting(self.rng), self.rng.uniform(0.9, 2.2)
        self._change(seat, "sitting", seconds, 0.45, lean=self.rng.uniform(10, 40))

    def sit_on_floor(self) -> None:
        if self.label != "lying":
            self.bend()
        self._change(postures.sitting_on_floor(self.rng), "sitting", self.rng.uniform(1, 2), 0.5)

    def lie_down(self) -> None:
        """From a seat onto a bed, or else onto the floor."""
        rng, way = self.rng, str(self.rng.choice(WAYS[1:]))
        if self.label != "sitting":
            self.bend()
            self.stay(rng.uniform(0.3, 1.5))
            way = str(rng.choice(WAYS))
        seconds = rng.uniform(2.2, 4)
        if self.label == "sitting" and self.posture.legs[0, 1] < 40:
            self._slide((0, 0.4, -0.4), seconds)
        self.mark(0.15 * seconds, "bending")
        self._change(postures.lying(rng, way), "lying", seconds, 0.75)

    def fall(self, way: str = "forwards") -> None:
        """Topple, or crumple as the knees give way. `way` is one of `WAYS`."""
        rng, (trunk, arms, legs) = self.rng, self._parts
        down, seconds = postures.lying(rng, way), rng.uniform(0.7, 1.6)
        if rng.random() < 0.7:
            thighs, shins = rng.uniform((-10, -90), (80, -50)) if way != "backwards" else (85, -10)
            buckled = rng.normal((thighs, shins, 3, 10), 8, (2, 4))
            legs.move(self.now, 0.6 * seconds, buckled.ravel())
            legs.move(self.now + 0.6 * seconds, rng.uniform(0.4, 1.2) * seconds, down.legs.ravel())
        else:
            legs.move(self.now, seconds, down.legs.ravel())
        bracing = rng.normal((30, 45, 20, 0), (25, 25, 15, 10), (2, 4))
        arms.move(self.now, 0.55 * seconds, bracing.ravel())
        arms.move(self.now + 0.6 * seconds, 0.6 * seconds, down.arms.ravel())
        trunk.move(self.now, seconds, down.trunk)
        self._slide(rng.normal((0, 0, 0.2 * (way == "forwards")), (0.2, 0, 0.3)), seconds)
        self._heading.move(self.now, seconds, self._heading.last + rng.normal(0, 25))
        self.mark(0.55 * seconds, "lying")
        self.now += 1.8 * seconds

    def stand_up(self) -> None:
        rng = self.rng
        if self.label == "lying" or self.posture.legs[0, 1] > 40:
            seconds = rng.uniform(1.2, 2.5)
            self._slide((0, -self.place[1], 0), seconds)
            self._change(postures.bending(rng), "bending", seconds, 0.5)
            self.stay(rng.uniform(0, 1))
        lean = rng.uniform(10, 40) * (self.label == "sitting")
        self._change(postures.standing(rng), "standing", rng.uniform(0.7, 1.7), 0.6, lean)

    def joints(self, times: Array) -> Array:
        """(times, 17, 3) in the world."""
        sway = self._restless * wander(times, 4.0, 21, self.rng)
        sway *= (0.8, 0.6, 1.5, 3, 6, *(2, 4, 1, 3) * 2, *(0.7,) * 8)
        angles = np.hstack([part.eased(times) for part in self._parts]) + sway
        # The feet shuffle as the body turns.
        heading = self._heading.eased(times)[:, 0]
        turning = np.tanh(np.abs(self._heading.eased(times + 0.1)[:, 0] - heading) / 6)
        shuffle = wander(times, 0.8, 8, self.rng) * ((10, 14, 8, 0) * 2)
        angles[:, -8:] += turning[:, None] * shuffle
        posture = Posture(angles[:, :5], *angles[:, 5:].reshape(-1, 2, 2, 4).swapaxes(0, 1))
        body = joints_of(self.build, posture, heading)
        return body + self._place.eased(times)[:, None]

    def _slide(self, way: ArrayLike, seconds: float) -> None:
        shift = turned(np.asarray(way, np.float64), np.radians(self.heading))
        self._place.move(self.now, seconds, self.place + shift)

    def _change(
        self, posture: Posture, label: str, seconds: float, share: float, lean: float = 0
    ) -> None:
        """The label changes after `share` of the move. Halfway, the trunk leans forwards."""
        self.mark(share * seconds, label)
        if lean:
            halfway = (self.posture.trunk + posture.trunk) / 2
            halfway[PITCH] += lean
            self._parts[0].move(self.now, 0.55 * seconds, halfway)
            self._parts[0].move(self.now, 0.6 * seconds, posture.trunk)
            for part, value in zip(self._parts[1:], posture[1:], strict=True):
                part.move(self.now, seconds, value.ravel())
            self.now += 1.15 * seconds
        else:
            self.move(posture, seconds)
