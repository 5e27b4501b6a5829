"""Joining the many track ids of one person under the name that their labels use."""

import logging
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import msgspec
import numpy as np

from geovis_edge.data.chunk import Chunk
from geovis_edge.data.frame import Id, is_tracked
from geovis_edge.data.timeline import Timeline
from geovis_edge.data.tracks import Tracks
from geovis_edge.data.zone import Zone
from geovis_edge.errors import InputError
from geovis_edge.tracking.boxes import centers
from geovis_edge.tracking.tracker import skeleton_boxes

MAX_SECONDS_TOGETHER = 1.0
"""A tracker may show one body twice for a moment. For longer, the tracks are two people."""


@dataclass
class _Track:
    frames: set[int] = field(default_factory=set)
    places: Counter[str] = field(default_factory=Counter)


def name_people(
    tracks: Tracks, ids: Mapping[str, Iterable[Id]] | None = None, places: Sequence[Zone] = ()
) -> Tracks:
    """Give tracks a person's name, by their `ids`, or by the place where that person works.

    A track takes a place's name when the middle of the body is in it for most of the track, and
    no one who stays longer is there at the same time. Other tracks keep their ids.
    """
    seen, interval = _survey(tracks, places)
    names = _names_by_id(ids or {}, seen, tracks.source)
    wanted = {*names.values(), *(place.name for place in places)}
    names = {id: id for id in seen if id in wanted} | names
    members: dict[str, list[str]] = {name: [] for name in sorted(wanted)}

    def rival(id: str, name: str) -> str | None:
        together = {other: len(seen[id].frames & seen[other].frames) for other in members[name]}
        return next((o for o, n in together.items() if n * interval > MAX_SECONDS_TOGETHER), None)

    for id in sorted(names, key=lambda id: (id != names[id], -len(seen[id].frames))):
        if other := rival(id, names[id]):
            raise InputError(
                f"tracks {other} and {id} cannot both be {names[id]}: they are seen together for"
                f" more than {MAX_SECONDS_TOGETHER:g} s."
            )
        members[names[id]].append(id)
    stays = [(n, id, name) for id, track in seen.items() for name, n in track.places.most_common(1)]
    for count, id, name in sorted(stays, reverse=True):
        if id not in names and 2 * count > len(seen[id].frames) and not rival(id, name):
            members[name].append(id)
    for name in (name for name, joined in members.items() if not joined):
        logging.getLogger(__name__).warning('No track stays in the place "%s".', name)
    ranks = {id: (rank, name) for name, joined in members.items() for rank, id in enumerate(joined)}

    def chunks() -> Iterator[Chunk]:
        return (_renamed(chunk, ranks) for chunk in tracks.chunks())

    return Tracks(tracks.skeleton, tracks.size, chunks, tracks.source)


def name_segments(timeline: Timeline, ids: Mapping[str, Iterable[Id]]) -> Timeline:
    """Give the segments of people a name by their ids, as `name_people` does with tracks."""
    names = _names_by_id(ids, {str(s.id) for s in timeline if s.entity == "person"}, "the timeline")
    return Timeline(
        msgspec.structs.replace(s, id=names.get(str(s.id), s.id)) if s.entity == "person" else s
        for s in timeline
    )


def _names_by_id(
    ids: Mapping[str, Iterable[Id]], known: Container[str], source: str
) -> dict[str, str]:
    """Turn each name's ids into the name for the text of each id."""
    names: dict[str, str] = {}
    for name, listed in ids.items():
        for id in map(str, listed):
            if id not in known:
                raise InputError(f"{source} has no person {id} to name {name}.")
            if names.setdefault(id, name) != name:
                raise InputError(f"track {id} cannot be both {names[id]} and {name}.")
    return names


def _survey(tracks: Tracks, places: Sequence[Zone]) -> tuple[dict[str, _Track], float]:
    """Each track's frames and places, and the usual time between frames."""
    seen: dict[str, _Track] = {}
    times: list[float] = []
    boxes = np.array([place.box for place in places]).reshape(-1, 1, 4)
    for chunk in tracks.chunks():
        middles = centers(skeleton_boxes(chunk.people.values)) / tracks.size
        inside = np.all((boxes[..., :2] <= middles) & (middles <= boxes[..., 2:]), axis=2).T
        frames = (chunk.people.frame_of_rows() + len(times)).tolist()
        for id, frame, hits in zip(chunk.people.ids, frames, inside, strict=True):
            if is_tracked(id):
                track = seen.setdefault(str(id), _Track())
                track.frames.add(frame)
                track.places.update(p.name for p, hit in zip(places, hits, strict=True) if hit)
        times += chunk.times.tolist()
    return seen, float(np.median(np.diff(times))) if len(times) > 1 else 0.0


def _renamed(chunk: Chunk, ranks: Mapping[str, tuple[int, str]]) -> Chunk:
    """Where two tracks of a name share a frame, the first in rank takes it."""
    ids = list(chunk.people.ids)
    for start, stop in pairwise(chunk.people.offsets.tolist()):
        rows = [(ranks[str(ids[row])], row) for row in range(start, stop) if str(ids[row]) in ranks]
        for name, row in {name: row for (_, name), row in sorted(rows, reverse=True)}.items():
            ids[row] = name
    return replace(chunk, people=replace(chunk.people, ids=ids))
