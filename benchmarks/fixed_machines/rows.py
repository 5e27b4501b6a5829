"""A clip's skeletons as flat arrays, and the ways back to clips and timelines."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from geovis_edge.data.chunk import Chunk, Floats, Sightings
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.data.timeline import Segment, Timeline
from geovis_edge.data.tracks import Tracks
from geovis_edge.data.zone import Zone
from geovis_edge.evaluation.sampling import Codes, Times
from geovis_edge.simulation.recording import as_tracks


class Rows(NamedTuple):
    """One entry for each skeleton, in order of time."""

    times: Times
    ids: Codes
    keypoints: Floats


def rows_of(tracks: Tracks) -> Rows:
    chunks = list(tracks.chunks())
    return Rows(
        np.concatenate([chunk.times[chunk.people.frame_of_rows()] for chunk in chunks]),
        np.array([id for chunk in chunks for id in chunk.people.ids]),
        np.concatenate([chunk.people.values for chunk in chunks]),
    )


def tracks_of(rows: Rows, frames: Times, skeleton: Skeleton, size: tuple[int, int]) -> Tracks:
    """A recording with these frames, which hold the rows."""
    offsets = np.append(np.searchsorted(rows.times, frames), len(rows.times))
    people = Sightings(offsets, rows.ids.tolist(), rows.keypoints)
    nothing = Sightings(np.zeros_like(offsets), [], np.zeros((0, 4), np.float32))
    return as_tracks(Chunk(frames, people, nothing), skeleton, size, "made-up tracks")


def timeline_of(times: Times, labels: Sequence[tuple[str, str | None]], id: int = 1) -> Timeline:
    """Runs of one label and target in each frame as segments. The label "" is none."""
    edges, first, segments = [*times.tolist(), 2 * times[-1] - times[-2]], 0, []
    for (label, target), run in groupby(labels):
        stop = first + len(list(run))
        if label:
            segments.append(Segment("person", id, edges[first], float(edges[stop]), label, target))
        first = stop
    return Timeline(segments)


def gaps(points: Floats, zones: Sequence[Zone], size: Sequence[int]) -> Floats:
    """(..., zones): the pixels from each point to each zone's box."""
    boxes = np.reshape([zone.box for zone in zones], (-1, 2, 2)) * size
    points = points[..., None, :]
    outside = np.maximum(boxes[:, 0] - points, points - boxes[:, 1]).clip(0)
    distances: Floats = np.linalg.norm(outside, axis=-1)
    return distances
