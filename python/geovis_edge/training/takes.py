"""Cutting labelled clips into takes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from geovis_edge import _engine
from geovis_edge.data.chunk import Chunk, Floats, Sightings
from geovis_edge.data.dataset import Clip
from geovis_edge.data.frame import is_tracked
from geovis_edge.data.joints import MEASURING_BONES, locate_joints, torso_lengths, ways_to_find
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.data.timeline import Entity
from geovis_edge.evaluation.sampling import labels_at
from geovis_edge.runtime.camera import camera_for
from geovis_edge.runtime.card import Features
from geovis_edge.training.take import NONE, Cast, Take, Times

LONGEST_TAKE = 90.0
"""Seconds. Short enough that a take holds few of a busy camera's ids."""


@dataclass(frozen=True)
class Classes:
    """The label names, and the class of people's unlabelled time if it has one."""

    people: tuple[str, ...]
    objects: tuple[str, ...]
    unlabelled: str = ""


def takes_of(clip: Clip, features: Features, classes: Classes) -> Iterator[Take]:
    """The stretches of a clip in which somebody is seen."""
    tracks = clip.tracks
    camera_for(features, tracks.skeleton, tracks.size, clip.zones)
    checker = _engine.FrameChecker(tracks.skeleton, *tracks.size)
    chunks: list[Chunk] = []
    for chunk in filter(len, tracks.chunks()):
        checker.check_chunk(chunk, tracks.source)
        if chunks and chunk.times[-1] - chunks[0].times[0] > LONGEST_TAKE:
            yield from _take(clip, chunks, features, classes)
            chunks = []
        chunks.append(chunk)
    if chunks:
        yield from _take(clip, chunks, features, classes)


def _take(
    clip: Clip, chunks: Sequence[Chunk], features: Features, classes: Classes
) -> Iterator[Take]:
    source, times = clip.tracks.skeleton, np.concatenate([chunk.times for chunk in chunks])
    # The ends of measuring bones come along, so that the body has the size that it has in a stream.
    ends = [end for bone in MEASURING_BONES for end in bone[:2] if ways_to_find(end, source)]
    skeleton = Skeleton(tuple(dict.fromkeys([*features.joints, *ends])))
    joints = [locate_joints(chunk.people.values, source, skeleton.joints) for chunk in chunks]
    corners = [chunk.objects.values.reshape(-1, 2, 2) for chunk in chunks]
    person_ids, people = _cast([c.people for c in chunks], joints, features.person_appearance)
    object_ids, objects = _cast([c.objects for c in chunks], corners, features.object_appearance)
    if features.zones_only:
        object_ids, objects = [], objects.pick(slice(0))
    objects = Cast.join([objects, _zones(clip, len(times), features.object_appearance)])
    target_ids = [*object_ids, *(zone.name for zone in clip.zones)]

    segments = clip.labels.by_entity()
    targets = np.full(people.labels.shape, NONE)

    def label(
        kind: Entity, ids: Sequence[str], cast: Cast, names: Sequence[str], times: Times
    ) -> None:
        for member, id in enumerate(ids):
            rows = segments.get((kind, id), [])
            cast.labels[:, member], target = labels_at(rows, times, names, target_ids)
            if kind == "person":
                targets[:, member] = target

    label("person", person_ids, people, classes.people, times)
    label("object", object_ids, objects, classes.objects, times)
    if classes.unlabelled:
        people.labels[people.labels == NONE] = classes.people.index(classes.unlabelled)
    if (seen := people.seen).any():
        torso = _usual_size(people.points[seen], skeleton)
        yield Take(times, skeleton, clip.tracks.size, torso, people, objects, targets)


def _cast(
    chunks: Sequence[Sightings], points: Sequence[Floats], width: int
) -> tuple[list[str], Cast]:
    ids = list(dict.fromkeys(str(id) for chunk in chunks for id in chunk.ids if is_tracked(id)))
    member_of = {id: member for member, id in enumerate(ids)}
    frames = sum(len(chunk.offsets) - 1 for chunk in chunks)
    cast = Cast.unseen(frames, len(ids), points[0].shape[1], width)
    first = 0
    for chunk, values in zip(chunks, points, strict=True):
        members = np.array(
            [member_of.get(str(id), NONE) if id is not None else NONE for id in chunk.ids], np.int64
        )
        kept = members != NONE
        at = (first + chunk.frame_of_rows()[kept], members[kept])
        cast.points[at] = values[kept]
        if width and chunk.appearance is not None:
            cast.appearance[at] = chunk.appearance[kept]
        if chunk.names is not None:
            named = kept & np.array([name is not None for name in chunk.names])
            cast.names[members[named]] = np.array(chunk.names, object)[named]
        first += len(chunk.offsets) - 1
    return ids, cast


def _zones(clip: Clip, frames: int, width: int) -> Cast:
    cast = Cast.unseen(frames, len(clip.zones), 2, width)
    cast.points[:] = np.reshape([zone.box for zone in clip.zones], (-1, 2, 2)) * clip.tracks.size
    cast.names[:] = [zone.name for zone in clip.zones]
    return replace(cast, fixed=np.ones(len(cast), bool))


def _usual_size(skeletons: Floats, skeleton: Skeleton) -> float:
    lengths = torso_lengths(skeletons, skeleton)
    if not np.isfinite(lengths).any():
        lengths = (np.nanmax(skeletons, 1) - np.nanmin(skeletons, 1)).max(1)
    return max(float(np.nanmedian(lengths)), 1.0)
