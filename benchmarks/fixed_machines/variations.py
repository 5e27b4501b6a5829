"""The tracker of `tabletop`'s simulated shoppers."""

from dataclasses import replace

from numpy.random import Generator

from geovis_edge.simulation.noise import POSELIFT, TrackerNoise


def guessing_tracker(rng: Generator) -> TrackerNoise:
    """A steady one, as for people near the camera, that mostly guesses at hidden joints."""
    severity = rng.uniform(0.05, 0.7)
    return replace(
        POSELIFT,
        jitter=POSELIFT.jitter * severity,
        lost_joints={joint: share * severity for joint, share in POSELIFT.lost_joints.items()},
        dropouts=POSELIFT.dropouts * severity**2,
        id_changes=0.0,
        hidden_lost=float(rng.choice([0, 0, 0.3, 0.99])),
        hidden_error=rng.uniform(0.03, 0.15),
        hidden_shortening=rng.uniform(0, 0.7),
    )
