"""UW-IOM and CAD-120 with zones, and with the labels `standing`, `walking` and `using`."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np
from msgspec import structs

from benchmarks.fixed_machines.rows import gaps, rows_of, timeline_of
from geovis_edge.data.chunk import Floats
from geovis_edge.data.dataset import Clip, Dataset
from geovis_edge.data.joints import locate_joints, torso_lengths
from geovis_edge.data.timeline import Segment, Timeline
from geovis_edge.data.zone import Zone
from geovis_edge.evaluation.sampling import Times, labels_at
from geovis_edge.formats.dataset import read_dataset
from geovis_edge.zones import mine_zones

PLACES = ("top", "mid", "low")
HANDS = ("left_wrist", "right_wrist")
VALIDATION_GROUPS = ("subject05", "subject11", "subject19", "subject4")
MICROWAVE, MICROWAVE_ID = "microwave", "microwave1"
UNTOUCHED = 0.5
"""Torso lengths by which both hands miss a zone that nobody touches."""
WALKING_SPEED = 1.0
"""Torso lengths a second. CAD-120 has no label for walking."""


def path_of(clip: Clip, joints: Sequence[str]) -> tuple[Times, Floats, float]:
    """The times and (times, joints, 2) places of a clip's one person, and their torso length."""
    (times, _, values), skeleton = rows_of(clip.tracks), clip.tracks.skeleton
    torso = float(np.nanmedian(torso_lengths(values, skeleton)))
    return times, locate_joints(values, skeleton, joints), torso


def place_of(action: str) -> str:
    """UW-IOM's 17 actions as `standing`, `walking` or the place that the hands use."""
    last = action.split("_")[-1]
    return last if last in PLACES else "walking" if "walk" in action else "standing"


def uw_iom(data: Path) -> Dataset:
    """The 17 actions, with the zones that the training subjects' unlabelled tracks give."""
    dataset = read_dataset(data / "uw_iom")
    zones = mine_zones(*(clip.tracks for clip in dataset.select(exclude=["test"]).clips)).zones
    return Dataset([_with_targets(replace(clip, zones=zones)) for clip in dataset.clips])


def uw_iom_using(data: Path) -> list[Clip]:
    """UW-IOM as `standing`, `walking` and `using`."""

    def relabelled(row: Segment) -> Segment:
        return structs.replace(row, label=place_of(row.label) if row.target is None else "using")

    return [replace(c, labels=Timeline(map(relabelled, c.labels))) for c in uw_iom(data).clips]


def lobby_clips(data: Path) -> list[Clip]:
    """Both datasets in those labels."""
    return [*uw_iom_using(data), *map(_at_the_microwave, read_dataset(data / "cad120").clips)]


def with_untouched_zones(clip: Clip, rng: np.random.Generator) -> Clip:
    """In place of its own, up to four zones near the person, which the hands always miss."""
    _, points, torso = path_of(clip, ["neck", *HANDS])
    centres = rng.choice(points[:, 0], 120) + torso * rng.normal((0, 0.3), (1.5, 0.8), (120, 2))
    halves = torso * rng.uniform(0.2, 0.6, (120, 2))
    boxes = np.hstack([centres - halves, centres + halves]) / np.tile(clip.tracks.size, 2)
    zones = [Zone(str(n), tuple(box)) for n, box in enumerate(boxes.tolist()) if min(box) > 0]
    nearest = np.nanmin(gaps(points[:, 1:], zones, clip.tracks.size), axis=(0, 1))
    return replace(clip, zones=[*compress(zones, nearest > UNTOUCHED * torso)][:4])


def _with_targets(clip: Clip) -> Clip:
    """An action at a place aims at the zone that the hands come nearest to."""
    times, hands, _ = path_of(clip, HANDS)
    distances = gaps(hands, clip.zones, clip.tracks.size).min(1)

    def aimed(row: Segment) -> Segment:
        during = distances[(times >= row.start) & (times < (row.end or 0))]
        if place_of(row.label) not in PLACES or not len(during):
            return row
        nearness = np.quantile(during, 0.2, axis=0) + 0.1 * during.mean(0)
        return structs.replace(row, target=clip.zones[int(nearness.argmin())].name)

    return replace(clip, labels=Timeline(map(aimed, clip.labels)))


def _at_the_microwave(clip: Clip) -> Clip:
    """`using` is any affordance of the microwave but `stationary`. Its zone is its usual box."""
    times, neck, torso = path_of(clip, ["neck"])
    rows = clip.labels.by_entity()
    own = rows["person", "1"]
    labelled = labels_at(own, times, sorted({row.label for row in own}))[0] >= 0
    active = [row for row in rows.get(("object", MICROWAVE_ID), []) if row.label != "stationary"]
    using = labels_at(active, times, sorted({row.label for row in active}))[0] >= 0
    across = [np.interp(times + step, times, neck[:, 0, 0]) for step in (-0.5, 0.5)]
    walking = np.abs(across[1] - across[0]) > WALKING_SPEED * torso
    names = np.select([~labelled, using, walking], ["", "using", "walking"], "standing").tolist()
    labels = timeline_of(times, [(name, MICROWAVE if name == "using" else None) for name in names])

    boxes = [
        box
        for chunk in clip.tracks.chunks()
        for id, box in zip(chunk.objects.ids, chunk.objects.values, strict=True)
        if id == MICROWAVE_ID
    ]
    if not boxes:
        return replace(clip, labels=labels)
    box = (np.nanmedian(boxes, 0) / np.tile(clip.tracks.size, 2)).clip(0, 1)
    return replace(clip, labels=labels, zones=[Zone(MICROWAVE, tuple(box.tolist()))])
