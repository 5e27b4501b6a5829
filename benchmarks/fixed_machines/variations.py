"""The training clips of `lobby`: other trackers, and zones as other people would draw them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs
from numpy.random import Generator
from numpy.typing import ArrayLike

from benchmarks.fixed_machines.real_people import HANDS, path_of
from benchmarks.fixed_machines.rows import gaps, timeline_of
from benchmarks.fixed_machines.visits import stayed_near
from geovis_edge.data.dataset import Clip
from geovis_edge.data.timeline import Timeline
from geovis_edge.data.zone import Zone
from geovis_edge.evaluation.sampling import labels_at
from geovis_edge.simulation.close_up import simulate_table
from geovis_edge.simulation.lobby import LOBBY_CLASSES, simulate_lobby
from geovis_edge.simulation.noise import POSELIFT, TrackerNoise, noisy_clip
from geovis_edge.tracking.boxes import intersections

SHOP = replace(POSELIFT, id_changes=0.0)
"""Training cuts each track at random, which does what a change of id does."""
ROOM_SECONDS = 80.0
"""Many rooms teach more than long looks at a few."""
PAUSE_MARGIN = 0.1
"""Seconds."""


def simulated_rooms(seeds: range, rng: Generator) -> Iterator[Clip]:
    """Lobbies with ATMs and check-in machines, or with desks."""
    for seed in seeds:
        varied = rng.random() < 0.45
        noise = _tracker(rng.uniform(0.1, 1.2), rng) if varied else SHOP
        desks = varied and rng.random() < 0.3
        lobby = simulate_lobby(seed, ROOM_SECONDS, 10.0, noise=noise, desks=desks)
        clip = _without_passers(lobby.clip, rng)
        if varied:
            kept = [_redrawn(zone, 1.0, rng) for zone in clip.zones if rng.random() > 0.1]
            clip = with_zones(clip, kept)
            if rng.random() < 0.2:
                clip = _without(clip, ("knee", "ankle", "hip")[: rng.integers(2, 4)])
        if clip.labels:
            yield clip


def simulated_tables(seeds: range, rng: Generator) -> Iterator[Clip]:
    """Tables near the camera. Some zones take in the table's legs."""
    for seed in seeds:
        clip = simulate_table(seed, ROOM_SECONDS, 10.0, noise=guessing_tracker(rng)).clip
        left, top, right, bottom = (zone := _redrawn(clip.zones[0], 1.0, rng)).box
        legs = rng.uniform(0.5, 3) * (bottom - top) if rng.random() < 0.15 else 0
        zones = [Zone(zone.name, (left, top, right, min(bottom + legs, 1)))]
        clip = with_zones(_without_passers(clip, rng), zones)
        if clip.labels:
            yield clip


def guessing_tracker(rng: Generator) -> TrackerNoise:
    """A steady one, as for people near the camera, that mostly guesses at hidden joints."""
    return replace(
        _tracker(rng.uniform(0.05, 0.7), rng),
        hidden_lost=float(rng.choice([0, 0, 0.3, 0.99])),
        hidden_error=rng.uniform(0.03, 0.15),
        hidden_shortening=rng.uniform(0, 0.7),
    )


def with_other_hips(clip: Clip, rng: Generator) -> Clip:
    """Estimators put the hips at different heights, and every length is measured in torsos."""
    joints, drop = clip.tracks.skeleton.joints, rng.uniform(-0.05, 0.25)
    hips, shoulders = (
        [j for j, name in enumerate(joints) if name.endswith(part)] for part in ("hip", "shoulder")
    )
    for chunk in clip.tracks.chunks():
        heights = chunk.people.values[..., 1]
        heights[:, hips] += drop * np.nan_to_num(heights[:, hips] - heights[:, shoulders])
    return clip


def real_copies(clip: Clip, copies: int, rng: Generator) -> Iterator[Clip]:
    """The clip as it is, and then with other zones and a worse tracker."""
    clip = _with_longer_pauses(clip)
    yield clip
    for _ in range(copies - 1):
        zones = [_redrawn(zone, 0.6, rng) for zone in clip.zones] if rng.random() > 0.15 else []
        copy = with_zones(clip, [*zones, *decoys(clip, int(rng.integers(4)), rng)])
        if rng.random() < 0.5:
            copy = noisy_clip(copy, _tracker(rng.uniform(0.1, 1), rng), int(rng.integers(1 << 30)))
        yield copy


def decoys(clip: Clip, count: int, rng: Generator, clearance: float = 0.25) -> list[Zone]:
    """Zones near a clip's one person, which the hands miss by `clearance` torso lengths."""
    _, points, torso = path_of(clip, ["neck", *HANDS])
    size, found = clip.tracks.size, list[Zone]()
    for _ in range(30 * count):
        centre = rng.choice(points[:, 0]) + torso * rng.normal((0, 0.3), (1.5, 0.8))
        half = torso * rng.uniform(0.2, 0.6, 2)
        zone = _zone(f"decoy{len(found)}", centre / size, half / size)
        if zone and len(found) < count:
            boxes = np.array([each.box for each in (zone, *clip.zones)])
            near = np.nanmin(gaps(points[:, 1:], [zone], size)) < clearance * torso
            if not near and not intersections(boxes[:1], boxes[1:]).any():
                found.append(zone)
    return found


def _with_longer_pauses(clip: Clip) -> Clip:
    """The real pauses are short and rare, so a model would learn to call every doubt `using`."""
    times = path_of(clip, ["neck"])[0]
    names = [zone.name for zone in clip.zones]
    labels, targets = labels_at(list(clip.labels), times, LOBBY_CLASSES, names)
    using = labels == LOBBY_CLASSES.index("using")
    for shift in (-PAUSE_MARGIN, PAUSE_MARGIN):
        beside, aim = labels_at(list(clip.labels), times + shift, LOBBY_CLASSES, names)
        paused = using & (beside >= 0) & (aim < 0)
        labels[paused], targets[paused] = beside[paused], -1
    rows = zip(labels.tolist(), targets.tolist(), strict=True)
    named = [((*LOBBY_CLASSES, "")[label], (*names, None)[target]) for label, target in rows]
    return replace(clip, labels=timeline_of(times, named))


def _without_passers(clip: Clip, rng: Generator) -> Clip:
    """Leave out most of those who never stay near a zone, which is soon learnt."""
    stayed = {
        row.id for row in (*clip.labels, *stayed_near(clip, near=0.8, still=0.5)) if row.target
    }
    ids = dict.fromkeys(row.id for row in clip.labels)
    gone = {id for id in ids if id not in stayed and rng.random() < 0.85}
    for chunk in clip.tracks.chunks():
        chunk.people.values[[id in gone for id in chunk.people.ids]] = (np.nan, np.nan, 0)
    return replace(clip, labels=Timeline(row for row in clip.labels if row.id not in gone))


def _tracker(severity: float, rng: Generator) -> TrackerNoise:
    """Some pose estimators guess a hidden joint, and others never report one."""
    return replace(
        SHOP,
        jitter=POSELIFT.jitter * severity,
        lost_joints={joint: share * severity for joint, share in POSELIFT.lost_joints.items()},
        dropouts=POSELIFT.dropouts * severity**2,
        hidden_lost=float(rng.choice([0.1, 0.6, 0.99, 0.99])),
    )


def _zone(name: str, centre: ArrayLike, half: ArrayLike) -> Zone | None:
    low, high = np.subtract(centre, half).clip(0, 1), np.add(centre, half).clip(0, 1)
    return Zone(name, (*low.tolist(), *high.tolist())) if (high - low > 0.005).all() else None


def _redrawn(zone: Zone, amount: float, rng: Generator) -> Zone:
    low, high = np.reshape(zone.box, (2, 2))
    half = (high - low) / 2
    centre = low + half * (1 + amount * rng.normal(0, 0.2, 2))
    growth = np.exp(amount * (rng.normal(0.1, 0.2) + rng.normal(0, (0.25, 0.15))))
    return _zone(zone.name, centre, half * growth) or zone


def with_zones(clip: Clip, zones: list[Zone]) -> Clip:
    """Whoever works at a place that has no zone is only standing."""
    names = {None, *(zone.name for zone in zones)}
    labels = Timeline(
        row if row.target in names else structs.replace(row, label="standing", target=None)
        for row in clip.labels
    )
    return replace(clip, zones=zones, labels=labels)


def _without(clip: Clip, joints: tuple[str, ...]) -> Clip:
    """A counter or the picture's edge hides these joints."""
    hidden: Sequence[bool] = [name.endswith(joints) for name in clip.tracks.skeleton.joints]
    for chunk in clip.tracks.chunks():
        chunk.people.values[:, hidden] = (np.nan, np.nan, 0)
    return clip
