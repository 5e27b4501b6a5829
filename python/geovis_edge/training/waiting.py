"""Whether the gaps between labelled rows are waiting, or actions that were not labelled.

A moment's *strangeness* is its distance to the nearest labelled moments, over that to the nearest
ones in gaps. Labelled moments, each kept from its own row, show how strange an action can be. If
the gaps are stranger than that, beyond chance, they are waiting.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from scipy.ndimage import uniform_filter1d
from torch import Tensor

from geovis_edge import _engine
from geovis_edge.data.chunk import Floats
from geovis_edge.evaluation.metrics import run_edges
from geovis_edge.runtime.card import Features
from geovis_edge.simulation.noise import Mask
from geovis_edge.training.batches import as_recording
from geovis_edge.training.take import NONE, Codes, Take, Times

CONTEXT = (-0.8, -0.4, 0.0, 0.4, 0.8)
"""Seconds from a moment to those that describe it."""
APART = 2.0
"""Seconds. Closer moments are alike whatever happens, so they are not compared."""
LONGEST_PAUSE = 20.0
"""Seconds. Whoever labelled the rows has watched a shorter gap: all are waiting, or none."""
USUAL = 0.75
"""The quantile of labelled moments' strangeness that counts as usual for an action."""
ENOUGH_UNUSUAL = 0.3
"""The share of unusual time, beyond chance, from which gaps are waiting."""
LEAST_SHARE = 0.02
"""Less unlabelled time than this is the slack between rows."""
NEIGHBOURS, MOST_COMPARED = 4, 2000


class _Moments(NamedTuple):
    """The steps of everybody who has a row, end to end."""

    values: Floats
    context: Codes
    """Steps from a moment to those that describe it."""
    labelled: Mask
    clock: Times
    """Seconds, with a leap from one person or take to the next."""
    runs: Codes
    """The number of the row, or of the gap between rows."""
    lengths: Times
    """Of that row or gap, in seconds."""

    def around(self, moments: Codes) -> Tensor:
        values = self.values.take(moments[:, None] + self.context, 0, mode="clip")
        return torch.from_numpy(values).flatten(1)


def with_waiting(takes: Sequence[Take], features: Features, label: int) -> list[Take] | None:
    """The takes with `label`, which follows the others, where people wait; None if nobody does."""
    played = [take.at_rate(features.rate) for take in takes]
    judged = [(t.people.seen & (t.people.labels != NONE).any(0)).T for t in played]
    given = np.concatenate([t.people.labels.T[own] for t, own in zip(played, judged, strict=True)])
    if not LEAST_SHARE * len(given) < (given == NONE).sum() < len(given):
        return None
    # A lone label has nothing else to be told from.
    waiting = given == NONE if label == 1 else _is_waiting(_moments(played, judged, features))
    if not waiting.any():
        return None
    marked, parts = [], np.split(waiting, np.cumsum([own.sum() for own in judged])[:-1])
    for take, own, part in zip(takes, judged, parts, strict=True):
        waits = np.zeros_like(own)
        waits[own] = part
        steps = np.rint((take.times - take.times[0]) * features.rate).astype(np.int64)
        waits = waits.T.take(steps, 0, mode="clip") & (take.people.labels == NONE)
        labels = np.where(waits, label, take.people.labels)
        marked.append(replace(take, people=replace(take.people, labels=labels)))
    return marked


def _is_waiting(moments: _Moments) -> Mask:
    labelled = moments.labelled
    pauses = ~labelled & (moments.lengths < LONGEST_PAUSE)
    gaps = pauses if pauses.any() else ~labelled
    to_rows = _distances(moments, labelled, NEIGHBOURS, moments.runs)
    to_gaps = _distances(moments, gaps, 3 * NEIGHBOURS, np.full(len(gaps), NONE))
    strangeness = uniform_filter1d(np.log((to_rows + 0.01) / (to_gaps + 0.01)), 5)
    unusual = strangeness > np.quantile(strangeness[labelled], USUAL)
    share = (unusual[gaps].mean() - (1 - USUAL)) / USUAL
    # Rows that follow each other with no gap speak for work without waiting.
    rows = labelled[run_edges(moments.runs)[:-1]]
    enough = ENOUGH_UNUSUAL * (1 + (rows[1:] & rows[:-1]).sum() / rows.sum())
    return np.asarray((pauses | gaps & unusual) & (share > enough))


def _distances(moments: _Moments, among: Mask, count: int, but: Codes) -> Floats:
    """From each moment to its nearest few, none of which is in the run `but`."""
    pool = np.flatnonzero(among)
    pool = pool[:: -(-len(pool) // MOST_COMPARED)]
    compared, found = moments.around(pool), []
    for at in np.array_split(np.arange(len(among)), len(among) // MOST_COMPARED + 1):
        barred = np.abs(moments.clock[at, None] - moments.clock[pool]) < APART
        barred |= but[at, None] == moments.runs[pool]
        distances = torch.cdist(moments.around(at), compared)
        distances[torch.from_numpy(barred)] = 1e4
        found.append(distances.topk(min(count, len(pool)), largest=False).values.mean(1))
    return torch.cat(found).numpy()


def _moments(takes: Sequence[Take], judged: Sequence[Mask], features: Features) -> _Moments:
    parts, clock, run = [], 0.0, 0
    for take, masks in zip(takes, judged, strict=True):
        described = _described(take, features)
        for values, labels, own in zip(described, take.people.labels.T, masks, strict=True):
            steps = np.diff(run_edges(labels))
            runs = np.repeat(np.arange(len(steps)), steps)
            lengths = steps[runs] / features.rate
            columns = (values, labels != NONE, clock + take.times, run + runs, lengths)
            parts.append([column[own] for column in columns])
            clock, run = clock + take.duration + APART, run + len(steps)
    values, *others = map(np.concatenate, zip(*parts, strict=True))
    context = np.rint(np.multiply(CONTEXT, features.rate)).astype(np.int64)
    return _Moments(values / (values.std(0) + 0.1), context, *others)


def _described(take: Take, features: Features) -> Floats:
    """(people, steps, values): the joints and the nearest object."""
    camera, tracks = as_recording(take, features)
    rows = _engine.featurize(features, [camera], [tracks])
    inputs, count = rows["inputs"], len(rows["candidates"])
    joints = inputs["person_keypoints"][..., [0, 1, 4, 5, 8]]  # Place, recent move and speed.
    values = np.hstack([*joints.swapaxes(0, 1), inputs["person_pairs"][:, features.near_people]])
    members = np.array([*map(int, rows["ids"])], np.int64)[rows["row_ids"][:count]]
    dense = np.zeros((len(take.people), len(take.times), values.shape[1]), np.float32)
    dense[members, np.rint(rows["times"][:count] * features.rate).astype(np.int64)] = values
    return np.asarray(uniform_filter1d(dense, 3, 1))
