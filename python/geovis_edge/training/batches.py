"""Augmented takes, through the engine's own feature code, as batches with their answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.ndimage import maximum_filter1d

from geovis_edge import _engine
from geovis_edge.data.chunk import Chunk, Sightings
from geovis_edge.data.joints import body_of
from geovis_edge.data.tracks import Tracks
from geovis_edge.runtime.card import Decoding, Features
from geovis_edge.runtime.model_file import Arrays
from geovis_edge.training import augmentation
from geovis_edge.training.faults import with_faults
from geovis_edge.training.settings import Settings
from geovis_edge.training.take import NONE, Cast, Codes, Take, Times

LEAST_BATCHES = 8
"""In an epoch, so that a few clips still get enough steps."""
MARGIN = 0.7
"""Seconds before and after a row in which its label is known to be wrong."""


class Batch(NamedTuple):
    """The network's inputs, and what it should say for each row."""

    inputs: Arrays
    labels: Codes
    """(rows, window + 1): of this moment and earlier ones, then of the next segment."""
    targets: Codes
    """(people, window): an object slot, or the number of slots for no target; NONE if unknown."""
    boundaries: Codes
    """(rows,): steps since the nearest change of label; negative if that is still to come."""
    previous: Codes
    """(rows,): the same track's row before, or the row itself."""
    ruled_out: Codes
    """(people, window): for unlabelled moments beside a row, that row's label; else NONE."""


@dataclass(frozen=True)
class Batches:
    """Each batch follows from the seed, the epoch and its index, so a resumed run is the same."""

    takes: Sequence[Take]
    features: Features
    decoding: Decoding
    settings: Settings
    mirror: bool
    still_object: int

    def __len__(self) -> int:
        return max(round(len(self._deck) / self.settings.batch), LEAST_BATCHES)

    def make(self, epoch: int, index: int) -> Batch:
        """One batch of an epoch."""
        settings = self.settings
        deck = np.random.default_rng([settings.seed, epoch]).permutation(self._deck)
        chosen = deck.take(range(index * settings.batch, (index + 1) * settings.batch), mode="wrap")
        rng = np.random.default_rng([settings.seed, epoch, index + 1])
        takes = [self._augmented(self.takes[number], rng) for number in chosen]
        if rng.random() < settings.crowd:
            together = [take for take in takes if take.skeleton == takes[0].skeleton][:3]
            alone = [take for take in takes if not any(take is other for other in together)]
            takes = [augmentation.side_by_side(together, rng), *alone]
        strides = [self._stride(rng) for _ in takes]
        return batch_of(takes, strides, self.features, self.decoding.window)

    @cached_property
    def _deck(self) -> Codes:
        lengths = (augmentation.worth(take, self.settings) for take in self.takes)
        draws = [max(round(length / self.settings.seconds), 1) for length in lengths]
        return np.repeat(np.arange(len(draws)), draws)

    def _stride(self, rng: Generator) -> int:
        """Some cameras send fewer frames than the model has steps, down to one a second."""
        chance, settings = rng.random(), self.settings
        if chance < settings.low_rates:
            return max(round(settings.rate / rng.choice([1, 1, 1.7, 2.5])), 1)
        return 2 if chance < settings.low_rates + settings.noise / 4 else 1

    def _augmented(self, take: Take, rng: Generator) -> Take:
        settings, names = self.settings, self.decoding.people.names
        rest = names.index(settings.rest) if settings.rest else NONE
        moments, still = augmentation.choose_moments(take, settings, rest, rng)
        take = _in_sight(take, moments).replayed(moments, settings.rate)
        take = augmentation.resting(take, still, (rest, self.still_object), rng)
        if self.mirror and rng.random() < 0.5:
            take = augmentation.mirrored(take)
        take = augmentation.distorted(take, settings.distortion, rng)
        if rng.random() < settings.noise:
            take = with_faults(take, rng.uniform(0, 1.3), self.still_object, rng)
        return take


def _in_sight(take: Take, moments: Times) -> Take:
    """Without the people whom `moments` never show, who are most of a busy camera's ids."""
    first, last = np.searchsorted(take.times, moments[[0, -1]])
    seen = np.isfinite(take.people.points[max(first - 1, 0) : last + 1, ..., 0]).any(0).any(-1)
    if seen.all() or not seen.any():
        return take
    return replace(take, people=take.people.pick(seen), targets=take.targets[:, seen])


def as_recording(take: Take, features: Features, stride: int = 1) -> tuple[_engine.Camera, Tracks]:
    """Every `stride`-th frame of a take, in which a member's id is its index."""
    objects, zones = take.objects, []
    if features.zones_only:
        boxes = np.nanmax(objects.points, 0, initial=-np.inf) / take.size
        zones = [
            (str(m), boxes[m].ravel().tolist())
            for m in np.flatnonzero(objects.fixed)
            if np.isfinite(boxes[m]).all()
        ]
        objects = objects.pick(slice(0))
    people = _sightings(take.people, stride, (len(take.skeleton), 2))
    chunk = Chunk(take.times[::stride], people, _sightings(objects, stride, (4,)))
    camera = _engine.Camera(body_of(take.skeleton, features.joints), *take.size, zones)
    return camera, Tracks(take.skeleton, take.size, lambda: [chunk], "a training clip")


def batch_of(
    takes: Sequence[Take], strides: Sequence[int], features: Features, window: int
) -> Batch:
    """Takes that are at the model's rate, as one batch."""
    cameras, tracks = zip(
        *(as_recording(t, features, s) for t, s in zip(takes, strides, strict=True)), strict=True
    )
    rows = _engine.featurize(features, cameras, tracks)
    inputs, people = rows["inputs"], len(rows["candidates"])
    member_of = np.array([*map(int, rows["ids"]), NONE])
    members, frames = (
        member_of[rows["row_ids"]],
        np.rint(rows["times"] * features.rate).astype(np.int64),
    )

    own = np.empty((3, len(frames)), np.int64)
    target, beside = np.empty((2, people), np.int64)
    for number, take in enumerate(takes):
        at = np.flatnonzero(rows["recordings"] == number)
        answers = _with_neighbours(np.hstack([take.people.labels, take.objects.labels]))
        own[:, at] = answers[:, frames[at], members[at] + (at >= people) * len(take.people)]
        at = at[at < people]
        target[at] = take.targets[frames[at], members[at]]
        beside[at] = _beside(take.people.labels, round(MARGIN * features.rate))[
            frames[at], members[at]
        ]
    label, next_label, boundaries = own

    earlier = inputs["places"][:, None] - np.arange(max(window, 2)) * inputs["tracks"].shape[1]
    history = np.where(earlier >= 0, inputs["tracks"].ravel()[earlier.clip(0)], NONE)
    previous = np.where(history[:, 1] == NONE, history[:, 0], history[:, 1])
    history = history[:, :window]
    labels = np.where(history == NONE, NONE, label[history])
    wanted = target[history[:people]][:, :, None]
    matches = (wanted == member_of[rows["candidates"]][:, None]) & (wanted != NONE)
    slots = np.where(matches.any(2), matches.argmax(2), features.near_objects)
    targets = np.where(labels[:people] == NONE, NONE, slots)
    ruled_out = np.where(history[:people] == NONE, NONE, beside[history[:people]])
    labels = np.column_stack([labels, next_label])
    return Batch(inputs, labels, targets, boundaries, previous, ruled_out)


def _beside(labels: Codes, margin: int) -> Codes:
    """(frames, people): the label of a row that is at most `margin` frames from unlabelled time."""
    return np.where(labels == NONE, maximum_filter1d(labels, 2 * margin + 1, 0), NONE)


def _with_neighbours(labels: Codes) -> Codes:
    """(3, frames, members): each label, the next one, and the steps since the nearest change."""
    frames = np.arange(len(labels))[:, None]
    far = 10 * len(labels) + 1000
    changes = np.diff(labels, axis=0, prepend=labels[:1]) != 0
    last = np.maximum.accumulate(np.where(changes, frames, -far))
    coming = np.minimum.accumulate(np.where(np.roll(changes, -1, 0), frames + 1, far)[::-1])[::-1]
    following = np.take_along_axis(labels, coming.clip(max=len(labels) - 1), 0)
    nearest = np.where(frames - last <= coming - frames, last, coming)
    return np.stack([labels, np.where(coming == far, NONE, following), frames - nearest])


def _sightings(cast: Cast, stride: int, shape: tuple[int, ...]) -> Sightings:
    points = cast.points[::stride]
    frames, members = np.nonzero(cast.seen[::stride])
    return Sightings(
        np.searchsorted(frames, np.arange(len(points) + 1)),
        [*members.tolist()],
        points[frames, members].reshape(-1, *shape),
        cast.names[members].tolist(),
        cast.appearance[::stride][frames, members],
    )
