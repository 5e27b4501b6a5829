"""Who comes into a lobby, when, and what for."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from geovis_edge.simulation.keyframes import Array
from geovis_edge.simulation.room import Machine, Room
from geovis_edge.simulation.visitor import LOW_HOLDS, Visitor

# The median, shortest and longest use in seconds.
_USE_SECONDS = {
    "atm": (38.0, 12.0, 120.0),
    "check_in": (12.0, 4.0, 120.0),
    "desk": (20.0, 4.0, 120.0),
    "table": (15.0, 4.0, 120.0),
}
_LONGEST_QUEUE = 4
# People are already about when the recording starts.
_WARM_UP = 60.0


def use_seconds(machine: Machine, rng: np.random.Generator) -> float:
    median, shortest, longest = _USE_SECONDS[machine.kind]
    return float(np.clip(rng.lognormal(np.log(median), 0.6), shortest, longest))


def front_of(machine: Machine, rng: np.random.Generator) -> Array:
    """Where a user stands."""
    if machine.kind == "table":
        edge = machine.panel[2] / 2
        return machine.to_world((rng.normal(0, 0.13), 0, edge + rng.uniform(0.1, 0.45)))
    return machine.to_world((rng.normal(0, 0.08), 0, rng.uniform(0.45, 0.66)))


class Traffic:
    """Users and their queues, bystanders, people who wait and people who pass."""

    def __init__(self, room: Room, duration: float, rng: np.random.Generator) -> None:
        self._room, self._duration, self._rng = room, duration, rng
        self._ids = count(1)
        self.visitors: list[Visitor] = []
        for machine in room.machines:
            self._queue_at(machine)
            self._stand_by(machine)
        self._wait_about()
        self._pass_through()

    def _arrivals(self, mean_gap: float) -> Iterator[float]:
        time = -_WARM_UP
        while (time := time + self._rng.exponential(mean_gap)) < self._duration:
            yield time

    def _enter(self, time: float) -> Visitor:
        self.visitors.append(Visitor(next(self._ids), time, self._room.door(self._rng), self._rng))
        return self.visitors[-1]

    def _queue_at(self, machine: Machine) -> None:
        rng, towards = self._rng, machine.facing + np.pi
        load, slant, spacing = rng.uniform((0.15, -0.6, 0.65), (0.75, 0.6, 1.0))
        departures: list[float] = []
        for time in self._arrivals((1.2 * _USE_SECONDS[machine.kind][0] + 4) / load):
            departures = [departure for departure in departures if departure > time + 2]
            if len(departures) > _LONGEST_QUEUE:
                continue
            person = self._enter(time)
            for served, departure in enumerate(departures):
                back = spacing * (len(departures) - served)
                if departure > person.now + 2:
                    slot = rng.normal((slant * back, 0, 0.7 + back), (0.12, 0, 0.08))
                    person.walk(machine.to_world(slot))
                    wait = departure + rng.uniform(0, 1.5) - person.now
                    person.stand(wait, towards + rng.normal(0, 0.4))
            if not departures:
                person.walk(machine.to_world((rng.normal(0, 0.4), 0, 1.5)))
            person.walk(front_of(machine, rng))
            person.stand(max(departures, default=time) - person.now, towards)
            self._take_turn(person, machine)
            departures.append(person.now)
            aside = machine.to_world((-np.sign(slant) * 0.8, 0, 1.2))
            person.walk(aside, self._room.door(rng))

    def _take_turn(self, person: Visitor, machine: Machine) -> None:
        rng, towards = self._rng, machine.facing + np.pi
        if machine.kind == "table":
            # Hands that hold something over a table use it, so whoever does not keeps them down.
            if rng.random() < 0.3:
                person.stand(rng.uniform(3, 20), towards, rng.choice(LOW_HOLDS))
            if rng.random() < 0.85:
                person.work_at(machine, use_seconds(machine, rng))
            return
        if rng.random() < 0.15:  # They only read the screen or their phone, in the user's place.
            person.stand(rng.uniform(4, 30), towards + rng.normal(0, 0.3))
            return
        if rng.random() < 0.3:
            person.stand(rng.uniform(1.5, 5), towards, "wallet")
        seconds = use_seconds(machine, rng)
        if rng.random() < 0.15:
            self._accompany(machine, person.now, seconds)
        person.use(machine, seconds)
        if rng.random() < 0.4:
            person.stand(rng.uniform(1.5, 6), towards, "wallet" if rng.random() < 0.6 else "phone")

    def _accompany(self, machine: Machine, start: float, seconds: float) -> None:
        """Someone looks over the user's shoulder."""
        rng = self._rng
        friend, side = self._enter(start - 4), rng.choice((-1, 1))
        friend.walk(machine.to_world((side * rng.uniform(0.45, 0.7), 0, rng.uniform(0.55, 0.95))))
        friend.stand(start + seconds - friend.now, machine.facing + np.pi + 0.5 * side)
        friend.walk(self._room.door(rng))

    def _stand_by(self, machine: Machine) -> None:
        """People who have no business with the machine stop within arm's reach of it."""
        rng = self._rng
        for time in self._arrivals(rng.uniform(150, 500)):
            person, side = self._enter(time), rng.choice((-1, 1))
            person.walk(machine.to_world((side * rng.uniform(0.5, 0.9), 0, rng.uniform(0.3, 0.9))))
            person.stand(rng.uniform(5, 60), rng.uniform(-np.pi, np.pi))
            person.walk(self._room.door(rng))

    def _wait_about(self) -> None:
        """Half of those who wait do so at one spot and face one way, as for a lift."""
        rng = self._rng
        lift, towards = self._room.spot(rng), rng.uniform(-np.pi, np.pi)
        for time in self._arrivals(rng.uniform(30, 120)):
            person = self._enter(time)
            for_lift = rng.random() < 0.5
            person.walk(rng.normal(lift, (0.35, 0, 0.35)) if for_lift else self._room.spot(rng))
            person.stand(rng.uniform(5, 60), rng.normal(towards, 0.4 if for_lift else 3))
            person.walk(self._room.door(rng))

    def _pass_through(self) -> None:
        rng, room = self._rng, self._room
        for time in self._arrivals(rng.uniform(8, 40)):
            machine = room.machines[rng.integers(len(room.machines))]
            close_by = machine.to_world((0, 0, rng.uniform(0.8, 1.6)))
            self._enter(time).walk(
                close_by if rng.random() < 0.3 else room.spot(rng), room.door(rng)
            )


def steady_crowd(
    room: Room, people: int, duration: float, rng: np.random.Generator
) -> list[Visitor]:
    """People who never leave. Each machine has one who keeps going back to it."""
    crowd = [Visitor(number + 1, -3.0, room.spot(rng), rng) for number in range(people)]
    for number, person in enumerate(crowd):
        while person.now < duration:
            if number < len(room.machines):
                person.walk(front_of(room.machines[number], rng))
                person.use(room.machines[number], use_seconds(room.machines[number], rng))
            person.walk(room.spot(rng), room.spot(rng))
            person.stand(rng.uniform(2, 15), rng.uniform(-np.pi, np.pi))
    return crowd
