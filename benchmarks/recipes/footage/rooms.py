"""People from the simulator's rooms and from PoseLift's shops, one at a time."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.ndimage import median_filter

from benchmarks.fixed_machines.rows import rows_of
from benchmarks.recipes.footage.estimators import HIPS, NECK, in_another_style, with_misplaced_hands
from benchmarks.recipes.footage.filming import JOINTS, Footage, redrawn
from benchmarks.recipes.footage.performance import BENDING, LABELS, NONE, RATE, STANDING, WALKING
from benchmarks.recipes.trackers import any_tracker
from geovis_edge.data.chunk import Floats
from geovis_edge.data.dataset import Clip
from geovis_edge.data.joints import locate_joints, torso_lengths
from geovis_edge.data.tracks import Tracks
from geovis_edge.evaluation.sampling import Times, labels_at
from geovis_edge.formats.tracks import read_tracks
from geovis_edge.simulation.close_up import simulate_table
from geovis_edge.simulation.lobby import film, simulate_lobby
from geovis_edge.simulation.noise import POSELIFT
from geovis_edge.simulation.recording import frame_times
from geovis_edge.simulation.room import random_room
from geovis_edge.simulation.traffic import front_of, use_seconds
from geovis_edge.simulation.visitor import Visitor

SHOP = replace(POSELIFT, id_changes=0.0)
"""The engine hands a person's state on to their new id."""
ROOM_SECONDS = 120.0
"""Many rooms teach more than long looks at a few."""
FAR_SHARE = 0.06
"""Of those who never stay near a zone, which is soon learnt."""


def lobby_visitors(seed: int, rng: Generator) -> Iterator[Footage]:
    """Of a lobby with ATMs and check-in machines, or with desks."""
    varied = rng.random() < 0.35
    noise, desks = any_tracker(rng) if varied else SHOP, varied and rng.random() < 0.3
    clip = simulate_lobby(seed, ROOM_SECONDS, RATE, noise=noise, desks=desks).clip
    for footage in _visitors(clip, rng):
        if varied:
            footage = replace(in_another_style(footage, rng), boxes=redrawn(footage.boxes, 1, rng))
        yield footage


def lone_visitors(seed: int, rng: Generator) -> Iterator[Footage]:
    """Half use a machine, and half only stand in its user's place: the hardest to tell apart."""
    room = random_room(rng)
    machine = room.machines[rng.integers(len(room.machines))]
    towards, uses = machine.facing + np.pi, rng.random() < 0.45
    person = Visitor(1, 0.0, machine.to_world(rng.normal((0, 0, 1.8), (0.5, 0, 0.3))), rng)
    person.walk(front_of(machine, rng))
    if uses:
        person.stand(rng.uniform(1.5, 5) * (rng.random() < 0.3), towards, "wallet")
        person.use(machine, min(use_seconds(machine, rng), rng.uniform(4, 40)))
        person.stand(rng.uniform(1.5, 6) * (rng.random() < 0.4), towards, "wallet")
    else:
        for hold in rng.choice(("phone", "typing", "wallet", "folded", "strap", "", ""), 2):
            person.stand(rng.uniform(3, 12), towards + rng.normal(0, 0.3), hold or None)
    person.walk(machine.to_world((rng.choice((-0.8, 0.8)), 0, 1.2)))
    times = frame_times(person.now, RATE)
    yield from _visitors(film(str(seed), room, [person], times, person.now, SHOP, rng).clip, rng)


def table_visitors(seed: int, rng: Generator) -> Iterator[Footage]:
    """Of a table that its user's back hides. Some zones take in the table's legs."""
    noise = any_tracker(rng)
    noise = replace(noise, jitter=noise.jitter / 2, dropouts=noise.dropouts / 4)
    for footage in _visitors(simulate_table(seed, ROOM_SECONDS, RATE, noise=noise).clip, rng):
        footage = with_misplaced_hands(footage, rng) if rng.random() < 0.6 else footage
        boxes = redrawn(footage.boxes, 1, rng)
        boxes[:, 3] += (boxes[:, 3] - boxes[:, 1]) * rng.uniform(0.5, 3) * (rng.random() < 0.15)
        if rng.random() < 0.4:  # Another zone, well to one side.
            width = boxes[0, 2] - boxes[0, 0]
            aside = rng.choice((-1, 1)) * rng.uniform(1.7, 3) * width * np.array([1, 0, 1, 0])
            boxes = np.vstack([boxes, redrawn(boxes + aside, 1, rng)])
        yield replace(in_another_style(footage, rng), boxes=boxes)


def table_users(seed: int, rng: Generator) -> Iterator[Footage]:
    """Only those who use the table, with their hands guessed still lower. Their waiting has no
    label: where hidden hands may be in pockets or on the table, the table is the better guess."""
    for footage in table_visitors(seed, rng):
        works = footage.targets != NONE
        if works.any():
            footage = with_misplaced_hands(footage, rng, 0.5) if rng.random() < 0.6 else footage
            waits = (footage.labels == STANDING) & ~works
            yield replace(footage, labels=np.where(waits, NONE, footage.labels))


def shoppers(folder: Path) -> Iterator[Footage]:
    """Model-labelled by speed and tilt. Nobody there lies, however broken the skeleton."""
    for file in sorted(folder.glob("*.jsonl")):
        tracks = read_tracks(file)
        for _, _, points in _people(tracks):
            if np.isfinite(points).any((1, 2)).sum() < RATE / 2:
                continue
            # Fragments have no torso to measure, and must not be left out.
            lengths = torso_lengths(points, JOINTS)
            torso = np.nanmedian(lengths) if np.isfinite(lengths).any() else tracks.size[1] / 8
            frames = np.arange(len(points))
            ways = points[(frames + 4).clip(max=frames[-1])] - points[(frames - 4).clip(0)]
            way = np.ma.median(np.ma.masked_invalid(ways), axis=1).filled(0)
            speed = median_filter(np.linalg.norm(way, axis=1), 5) * RATE / 8 / torso
            across, down = (points[:, HIPS].mean(1) - points[:, NECK]).T
            bent = median_filter(np.abs(across) > down, 7)
            labels = np.select(
                [bent, speed > 0.6, speed < 0.35], [BENDING, WALKING, STANDING], NONE
            )
            yield Footage(points, labels, np.full(len(labels), NONE), np.zeros((0, 4)), tracks.size)


def _people(tracks: Tracks) -> Iterator[tuple[int, Times, Floats]]:
    """Each id, the times of its stay at `RATE`, and its joints then."""
    times, ids, values = rows_of(tracks)
    located = locate_joints(values, tracks.skeleton, JOINTS.joints)
    for id in np.unique(ids).tolist():
        frames = np.rint(times[ids == id] * RATE).astype(int)
        points = np.full((frames[-1] - frames[0] + 1, len(JOINTS), 2), np.nan, np.float32)
        points[frames - frames[0]] = located[ids == id]
        yield id, (frames[0] + np.arange(len(points))) / RATE, points


def _visitors(clip: Clip, rng: Generator) -> Iterator[Footage]:
    if not clip.labels:
        return
    size, rows = clip.tracks.size, clip.labels.by_entity()
    boxes = np.array([zone.box for zone in clip.zones]) * np.tile(size, 2)
    for id, times, points in _people(clip.tracks):
        own = rows.get(("person", str(id)), [])
        labels, targets = labels_at(own, times, LABELS, [zone.name for zone in clip.zones])
        labels[targets != NONE] = STANDING
        chest = points[:, NECK, None] + (0, 0.3) * torso_lengths(points, JOINTS)[:, None, None]
        gap = np.maximum(boxes[:, :2] - chest, chest - boxes[:, 2:]).max(-1).min(-1)
        near = (gap < 0.9 * torso_lengths(points, JOINTS)) & (labels == STANDING)
        if len(times) > 3 * RATE and (near.sum() > 2 * RATE or rng.random() < FAR_SHARE):
            yield Footage(points, labels, targets, boxes, size)
