"""One label for each person in each window of a recording, as in the scene paper."""

from collections.abc import Iterator
from itertools import chain, groupby, islice

import numpy as np

from geovis_edge import _engine
from geovis_edge.data.timeline import Segment
from geovis_edge.data.tracks import Tracks
from geovis_edge.errors import InputError
from geovis_edge.runtime.card import Card

WINDOWS_PER_BATCH = 16


def classify_windows(
    engine: _engine.Engine, card: Card, camera: _engine.Camera, tracks: Tracks, seconds: float
) -> Iterator[Segment]:
    """Each window is read as a recording of its own, so nothing outside it has a say."""
    if not (isinstance(seconds, int | float) and seconds >= 1 / card.rate):
        raise InputError(
            f"a window needs at least one step of {1 / card.rate:g} seconds, but got {seconds!r}."
        )
    windows = _cut(tracks, seconds)
    while batch := list(islice(windows, WINDOWS_PER_BATCH)):
        yield from _classify(engine, card, camera, *zip(*batch, strict=True))


def _cut(tracks: Tracks, seconds: float) -> Iterator[tuple[Tracks, float]]:
    """Each window that has frames, and its end. The first starts at the first frame."""
    remaining = iter(tracks)
    if (first := next(remaining, None)) is None:
        return
    early = first.time - _engine.TIME_TOLERANCE
    for count, frames in groupby(chain([first], remaining), lambda f: (f.time - early) // seconds):
        window = Tracks.from_frames(frames, tracks.skeleton, tracks.size, tracks.source)
        yield window, first.time + (count + 1) * seconds


def _classify(
    engine: _engine.Engine,
    card: Card,
    camera: _engine.Camera,
    windows: tuple[Tracks, ...],
    ends: tuple[float, ...],
) -> Iterator[Segment]:
    rows = _engine.featurize(card.features, [camera] * len(windows), windows)
    inputs, candidates, ids = rows["inputs"], rows["candidates"], rows["ids"]
    if not (people := len(candidates)):
        return
    state = np.zeros((inputs["tracks"].shape[1], card.state_width), np.float32)
    scores, _, target_scores, *_ = engine.forward({**inputs, "state": state})
    labels, moments = card.decoding.people, card.decoding.window
    scores = scores.reshape(people, moments + 1, -1)
    target_scores = target_scores.reshape(people, -1, moments)

    for column in inputs["tracks"].T[inputs["tracks"][0] < people]:
        own = column[column >= 0]
        # A moment has the scores of the last step that looked back at it.
        steps = np.arange(len(own))
        judges = np.minimum(steps + moments - 1, len(own) - 1)
        mean = scores[own[judges], judges - steps].mean(0)
        label = int(mean.argmax())
        filled = candidates[own] >= 0
        aims, places = np.unique(candidates[own][filled], return_inverse=True)
        votes = np.bincount(places, target_scores[own, :, 0][filled])
        aimed = labels.has_target[label] and votes.max(initial=0) > 0
        yield Segment(
            "person",
            ids[rows["row_ids"][own[0]]],
            float(rows["times"][own[0]]),
            min(float(rows["times"][own[-1]]) + 1 / card.rate, ends[rows["recordings"][own[0]]]),
            labels.names[label],
            ids[aims[votes.argmax()]] if aimed else None,
            float(1 / np.exp(mean - mean[label]).sum()),
        )
