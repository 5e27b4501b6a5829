"""What one person does in a scene: captured motion, and what no capture has enough of."""

import numpy as np
from numpy.random import Generator

from benchmarks.recipes.footage.motion_capture import Library, with_held_arms, with_work
from benchmarks.recipes.footage.performance import (
    BENDING,
    LABELS,
    NONE,
    RATE,
    RUNNING,
    SITTING,
    STANDING,
    WALKING,
    Performance,
    fingers,
    joined,
)
from geovis_edge.evaluation.sampling import labels_at
from geovis_edge.simulation import postures
from geovis_edge.simulation.actor import WAYS, Actor
from geovis_edge.simulation.camera import BOX_CORNERS
from geovis_edge.simulation.figure import Build, turned
from geovis_edge.simulation.keyframes import Array
from geovis_edge.simulation.postures import PITCH, Posture

SECONDS = 23
_CAPTURED = {STANDING: 0.22, WALKING: 0.35, RUNNING: 0.12, SITTING: 0.06, BENDING: 0.25}
_LONG_SPELLS = 0.06
"""The share of stays that last about a minute, so that the state learns to stand still."""


def captured(library: Library, rng: Generator) -> Performance:
    """Excerpts of all kinds. In some, a hand works on a surface."""
    pieces: list[Performance] = []
    while sum(len(piece.labels) for piece in pieces) < SECONDS * RATE:
        label = rng.choice(list(_CAPTURED), p=list(_CAPTURED.values()))
        if not len(library.frames[label]):
            continue
        piece = library.excerpt(label, rng.uniform(3, 9), rng)
        if label == WALKING and rng.random() < 0.3:
            piece = with_held_arms(piece, rng)
        elif label != WALKING and rng.random() < 0.4:
            piece = with_work(piece, rng)
        pieces.append(piece)
    return joined(pieces)


def going_down(library: Library, rng: Generator) -> Performance:
    """Someone falls, lies down, or sits on the floor; or is on the floor from the start."""
    kind = rng.random()
    if kind < 0.07:
        actor = Actor(Build.random(rng), rng, postures.lying(rng, rng.choice(WAYS)), "lying")
        actor.stay(_stay(6, rng))
        actor.stand_up()
        return joined([_played(actor), _upright(library, rng)])
    actor = Actor(Build.random(rng), rng)
    actor.stay(rng.choice((0.2, 0.2, 2)))
    if rng.random() < 0.3:
        actor.sit_down()
        actor.stay(_stay(2, rng))
    if kind < 0.75:
        actor.fall(rng.choice(WAYS, p=(0.56, 0.22, 0.22)))
    elif kind < 0.93:
        actor.lie_down()
    else:
        actor.sit_on_floor()
    actor.stay(_stay(3, rng))
    if actor.label == "lying" and rng.random() < 0.25:
        actor.sit_on_floor()
        actor.stay(_stay(2, rng))
    actor.stand_up()
    return joined([_upright(library, rng), _played(actor), _upright(library, rng)])


def sitting_and_bending(library: Library, rng: Generator) -> Performance:
    pieces = [_upright(library, rng)]
    for _ in range(2):
        actor = Actor(Build.random(rng), rng)
        actor.stay(rng.choice((0.1, 0.1, _stay(1.5, rng))))
        if rng.random() < 0.45:
            actor.sit_down()
            actor.stay(_stay(3, rng))
        else:
            actor.bend()
            actor.stay(rng.choice((0.1, 0.4, _stay(2, rng))))
        actor.stand_up()
        pieces += [_played(actor), _upright(library, rng)]
    return joined(pieces)


def on_the_move(library: Library, rng: Generator) -> Performance:
    """Someone picks a thing up in mid-stride, or turns to a seat and shifts about on it."""
    pieces = [library.excerpt(WALKING, 2, rng)]
    for _ in range(3):
        actor = Actor(Build.random(rng), rng)
        actor.step(rng.normal((0, 0, 0.3), (0.15, 0, 0.2)), rng.normal(0, 50), 1.2)
        if rng.random() < 0.35:
            actor.sit_down()
            for _ in range(rng.integers(1, 4)):
                seat = postures.sitting(rng)
                legs = np.where([True, False, True, True], actor.posture.legs, seat.legs)
                actor.move(seat._replace(legs=legs), rng.uniform(0.7, 2))
        else:
            seconds = rng.uniform(0.6, 1.2)
            actor.mark(0.3 * seconds, "bending")
            actor.move(postures.bending(rng), seconds)
            actor.stay(rng.uniform(0, 0.8))
        place = actor.place + rng.normal(0, (0.2, 0, 0.2))
        actor.step(place, actor.heading + rng.normal(0, 50), 1.2)
        actor.stand_up()
        pieces += [_played(actor), library.excerpt(WALKING, rng.uniform(1, 3), rng)]
    return joined(pieces)


def shelf_work(library: Library, rng: Generator) -> Performance:
    """Someone works at a few places, high and low, or carries things from one to another."""
    actor = Actor(Build.random(rng), rng)
    brisk = rng.random() < 0.6
    seated = not brisk and rng.random() < 0.3
    if seated:
        actor.sit_down()
    rest, resting = actor.posture, actor.label
    side = rng.uniform(-180, 180)
    sides = np.array([side, side + rng.choice((-1, 1)) * rng.uniform(50, 180)]) * (not seated)
    stations = [
        (
            _at_work(rest, seated or (brisk and not number), rng),
            sides[min(number, 1)] + rng.normal(0, 12),
        )
        for number in range(rng.integers(2, 5) if brisk else rng.integers(1, 3))
    ]
    pace, stride = rng.uniform(0.8, 1.4), rng.uniform(0.1, 0.5) * (not seated)
    while actor.now < SECONDS:
        # A round is one place, or two of which one is the first.
        other = int(rng.integers(len(stations) > 1, len(stations)))
        numbers = rng.permutation([0, other])[: 1 + (brisk and rng.random() < 0.85)]
        for carries, number in enumerate(numbers):
            work, heading = stations[number]
            was_low, low = _is_low(actor.posture, seated), _is_low(work, seated)
            place = turned(rng.normal((0, 0, stride), (0.05, 0, 0.05)), np.radians(heading))
            actor.step(place, heading + rng.normal(0, 12), 1.3 * pace)
            seconds = (0.9 if was_low else 0.55) * pace
            if carries:
                actor.mark(seconds, resting, str(number))
                actor.move(rest._replace(arms=postures.carrying_arms(rng)), seconds)
            else:
                actor.mark(0.1 * pace, "bending" if was_low else resting)
                actor.mark(0.6 * seconds, resting)
                actor.move(rest if seated else rest._replace(arms=_lowered_arms(rng)), seconds)
                actor.now += rng.choice((0.1,) * 5 + (1.5,) if brisk else (1, 3, 8)) * rng.random()
                if low:
                    actor.mark(0.25 * pace, "bending")
                    actor.move(work._replace(arms=_lowered_arms(rng)), 0.7 * pace)
            actor.mark(0.05, "bending" if low else resting, str(number))
            actor.move(_fiddling(work, rng), (0.9 if low and carries else 0.6) * pace)
            end = actor.now + _stay(0.4 if brisk else 4, rng)
            while actor.now < end:
                actor.now += min(rng.exponential(1.5), end - actor.now) * (not brisk)
                actor.move(_fiddling(work, rng), rng.uniform(0.2, 0.5))
    actor.mark(0.2, resting)
    actor.move(rest, 0.8)
    if seated:
        actor.stand_up()
    played = _played(actor, len(stations), 0.1 if brisk else 0.03)
    return joined([_upright(library, rng), played, _upright(library, rng)])


def _is_low(posture: Posture, seated: bool) -> bool:
    return bool(posture.trunk[PITCH] > 40 or posture.legs[0, 0] > 60) and not seated


def _lowered_arms(rng: Generator) -> Array:
    """Between two reaches, they seldom drop all the way."""
    arms = postures.hanging_arms(rng)
    arms[:, 1] += rng.uniform(0, 55)
    return arms


def _fiddling(work: Posture, rng: Generator) -> Posture:
    return work._replace(arms=work.arms + rng.normal(0, 7, (2, 4)))


def _at_work(rest: Posture, at_desk: bool, rng: Generator) -> Posture:
    """One hand or both are out, at a desk, a high shelf or a low one."""
    kind, body = 0.0 if at_desk else rng.random(), rest
    if kind < 0.4:
        lean, upper = rng.uniform(0, 30), rng.triangular(5, 25, 70)
        lower = rng.uniform(max(upper + 10, 80 if rest.legs[0, 0] > 60 else 45), 110)
        body = rest._replace(trunk=rest.trunk * (0, 1, 1, 1, 1) + (lean, 0, 0, 0, 0))
    elif kind < 0.68:
        upper = rng.uniform(70, 150)
        lower = min(upper + rng.uniform(5, 55), 175)
    else:
        body, upper = postures.bending(rng), rng.uniform(10, 55)
        lower = upper + rng.uniform(5, 40)
    arms = rng.normal((upper, lower, 8, rng.uniform(-20, 10)), 5, (2, 4))
    if rng.random() < 0.4:
        arms[rng.integers(2)] = postures.hanging_arms(rng)[0]
    return body._replace(arms=arms)


def _stay(usual: float, rng: Generator) -> float:
    long = usual > 1 and rng.random() < _LONG_SPELLS
    return float(rng.uniform(40, 80) if long else rng.lognormal(np.log(usual), 0.7))


def _upright(library: Library, rng: Generator) -> Performance:
    return library.excerpt(WALKING if rng.random() < 0.7 else STANDING, rng.uniform(1.5, 4), rng)


def _played(actor: Actor, stations: int = 0, error: float = 0) -> Performance:
    """Each station's surface lies where the further hand was, give or take `error` metres."""
    times = np.arange(0, actor.now, 1 / RATE)
    joints = actor.joints(times)
    labels, aims = labels_at(actor.script, times, LABELS, list(map(str, range(stations))))
    hands = fingers(joints)
    reach = np.linalg.norm(hands - joints[:, 11:13] - (0, -0.1, 0), axis=-1)
    reach += np.linalg.norm((hands - joints[:, 5:7])[..., ::2], axis=-1)
    targets, surfaces = np.full(len(times), NONE), list[Array]()
    for station in np.unique(aims[aims != NONE]):
        own = aims == station
        targets[own] = len(surfaces)
        far = reach[own] >= np.quantile(reach[own], 0.7)
        size = actor.rng.uniform((0.2, 0.15, 0.2), (0.55, 0.55, 0.55))
        surfaces.append(actor.rng.normal(np.median(hands[own][far], 0), error) + BOX_CORNERS * size)
    return Performance(joints, labels, targets, np.reshape(surfaces, (-1, 8, 3)))
