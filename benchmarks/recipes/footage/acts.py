"""What one person does in a scene: captured motion, and what no capture has enough of."""

import numpy as np
from numpy.random import Generator

from benchmarks.recipes.footage.motion_capture import Library, with_work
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
from geovis_edge.simulation.figure import Build
from geovis_edge.simulation.postures import PITCH, Posture

SECONDS = 23
_CAPTURED = {STANDING: 0.3, WALKING: 0.3, RUNNING: 0.12, SITTING: 0.1, BENDING: 0.18}
_LONG_SPELLS = 0.06
"""The share of stays that last about a minute, so that the state learns to stand still."""


def captured(library: Library, rng: Generator) -> Performance:
    """Excerpts of all kinds. In some, a hand works on a surface."""
    pieces: list[Performance] = []
    while sum(len(piece.labels) for piece in pieces) < SECONDS * RATE:
        label = rng.choice(list(_CAPTURED), p=list(_CAPTURED.values()))
        piece = library.excerpt(label, rng.uniform(3, 9), rng)
        pieces.append(with_work(piece, rng) if rng.random() < 0.4 else piece)
    return joined(pieces)


def going_down(library: Library, rng: Generator) -> Performance:
    """Someone falls, lies down, or sits on the floor; or is on the floor from the start."""
    kind = rng.random()
    if kind < 0.1:
        actor = Actor(Build.random(rng), rng, postures.lying(rng, rng.choice(WAYS)), "lying")
        actor.stay(_stay(6, rng))
        actor.stand_up()
        return joined([_played(actor), _upright(library, rng)])
    actor = Actor(Build.random(rng), rng)
    actor.stay(rng.choice((0.2, 0.2, 2)))
    if rng.random() < 0.3:
        actor.sit_down()
        actor.stay(_stay(2, rng))
    if kind < 0.72:
        actor.fall(rng.choice(WAYS, p=(0.5, 0.25, 0.25)))
    elif kind < 0.92:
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
        actor.stay(rng.choice((0.2, _stay(1.5, rng))))
        if rng.random() < 0.55:
            actor.sit_down()
            actor.stay(_stay(3, rng))
        else:
            actor.bend()
            actor.stay(rng.choice((0.2, 0.5, _stay(2, rng))))
        actor.stand_up()
        pieces += [_played(actor), _upright(library, rng)]
    return joined(pieces)


def shelf_work(library: Library, rng: Generator) -> Performance:
    """Someone works at a few places, high and low, and carries things from one to the next."""
    actor = Actor(Build.random(rng), rng)
    seated = rng.random() < 0.12
    rest = postures.sitting(rng) if seated else postures.standing(rng)
    resting, usual = "sitting" if seated else "standing", rng.choice((0.6, 0.6, 1.5, 5))
    sides = rng.uniform(-180, 180, 2) * (not seated)
    stations = [
        (_at_work(rest, seated, rng), rng.choice(sides) + rng.normal(0, 12))
        for _ in range(rng.integers(1, 3 if seated else 5))
    ]
    if seated:
        actor.sit_down()
    pace, stride = rng.uniform(0.7, 1.3), rng.uniform(0, 0.3) * (not seated)
    while actor.now < SECONDS:
        for leg, number in enumerate(rng.permutation(len(stations))[: rng.integers(1, 3)]):
            (trunk, arms, legs), heading = stations[number]
            angle = np.radians(heading)
            place = stride * np.array([np.sin(angle), 0, np.cos(angle)]) + rng.normal(
                0, (0.04, 0, 0.04)
            )
            low = trunk[PITCH] > 40 or (legs[0, 0] > 60 and not seated)
            posture = "bending" if low else resting
            actor.step(place, heading + rng.normal(0, 8), 0.9 * pace)
            if leg:
                actor.mark(0.5 * pace, resting, str(number))
                carrying = rng.normal((10, 80, 10, -10), 10, (2, 4))
                actor.move(rest._replace(arms=carrying), 0.6 * pace)
            elif posture == "bending":
                actor.mark(0.35 * pace, posture)
                actor.move(Posture(trunk, postures.hanging_arms(rng), legs), 0.8 * pace)
            else:
                actor.stay(rng.uniform(0.1, 0.6) * pace)
            actor.mark(0.1, posture, str(number))
            actor.move(Posture(trunk, arms + rng.normal(0, 5, (2, 4)), legs), 0.6 * pace)
            end = actor.now + _stay(usual, rng)
            while actor.now < end:
                actor.now += min(rng.exponential(usual / 2), end - actor.now)
                actor.move(Posture(trunk, arms + rng.normal(0, 6, (2, 4)), legs), 0.4)
        actor.mark(0.35 * pace, posture)
        if posture == "bending":
            actor.mark(0.65 * pace, resting)
        down = rest.arms if seated else postures.hanging_arms(rng)
        actor.move(rest._replace(arms=down), (1 if posture == "bending" else 0.6) * pace)
        actor.now += rng.choice((0, 0, 0.4, 1.5, 5)) * rng.uniform(0.5, 1.5)
    if seated:
        actor.stand_up()
    work = _played(actor, len(stations))
    return joined([_upright(library, rng), work, _upright(library, rng)])


def _at_work(rest: Posture, seated: bool, rng: Generator) -> Posture:
    """One hand or both are out, at a desk, a high shelf or a low one."""
    kind, body = 0.0 if seated else rng.random(), rest
    if kind < 0.5:
        lean = rng.uniform(0, 35)
        upper = rng.uniform(10, 75)
        lower = rng.uniform(max(upper, 70 - lean), 115 - lean / 2 if upper < 50 else 110)
        body = rest._replace(trunk=rest.trunk * (0, 1, 1, 1, 1) + (lean, 0, 0, 0, 0))
    elif kind < 0.75:
        upper = rng.uniform(70, 150)
        lower = min(upper + rng.uniform(5, 55), 175)
    else:
        body, upper = postures.bending(rng), rng.uniform(15, 65)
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


def _played(actor: Actor, stations: int = 0) -> Performance:
    """Each station's surface lies where the further hand mostly was."""
    times = np.arange(0, actor.now, 1 / RATE)
    joints = actor.joints(times)
    labels, aims = labels_at(actor.script, times, LABELS, list(map(str, range(stations))))
    hands = fingers(joints)
    reach = np.linalg.norm(hands - joints[:, 11:13] - (0, -0.1, 0), axis=-1)
    reach += np.linalg.norm((hands - joints[:, 5:7])[..., ::2], axis=-1)
    targets, surfaces = np.full(len(times), NONE), []
    for station in np.unique(aims[aims != NONE]):
        own = aims == station
        targets[own] = len(surfaces)
        far = reach[own] >= np.quantile(reach[own], 0.7)
        size = actor.rng.uniform((0.15, 0.1, 0.15), (0.6, 0.45, 0.6))
        surfaces.append(np.median(hands[own][far], 0) + BOX_CORNERS * size)
    return Performance(joints, labels, targets, np.reshape(surfaces, (-1, 8, 3)))
