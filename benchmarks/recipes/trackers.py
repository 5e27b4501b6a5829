"""Random trackers for the simulated people that the bundled models learn from."""

from dataclasses import replace

from numpy.random import Generator

from geovis_edge.simulation.noise import POSELIFT, TrackerNoise


def guessing_tracker(rng: Generator) -> TrackerNoise:
    """A steady one, as for people near the camera, that mostly guesses at hidden joints."""
    severity = rng.uniform(0.05, 0.7)
    return _tracker(severity, severity, rng.choice([0, 0, 0.3, 0.99]), rng)


def any_tracker(rng: Generator) -> TrackerNoise:
    """From a steady one that guesses at every hidden joint, to a worse one than a shop's."""
    severity = rng.uniform(0.05, 1.3)
    losses = severity * rng.choice((0, 0.3, 1))
    return _tracker(severity, losses, rng.choice([0, 0, 0.3, 0.6, 0.99]), rng)


def _tracker(severity: float, losses: float, hidden_lost: float, rng: Generator) -> TrackerNoise:
    return replace(
        POSELIFT,
        jitter=POSELIFT.jitter * severity,
        lost_joints={joint: share * losses for joint, share in POSELIFT.lost_joints.items()},
        dropouts=POSELIFT.dropouts * severity**2,
        id_changes=0.0,
        hidden_lost=float(hidden_lost),
        hidden_error=rng.uniform(0.03, 0.15),
        hidden_shortening=rng.uniform(0, 0.7),
    )
