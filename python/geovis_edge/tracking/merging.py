"""One clip from several files of the same video, such as one of people and one of boxes."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from geovis_edge._engine import TIME_TOLERANCE
from geovis_edge.data.chunk import Chunk, Floats, Sightings
from geovis_edge.data.detectors import is_person
from geovis_edge.data.frame import Frame, Id
from geovis_edge.data.tracks import Tracks, in_chunks
from geovis_edge.errors import InputError
from geovis_edge.tracking.boxes import overlaps
from geovis_edge.tracking.tracker import skeleton_boxes

_SAME_BODY = 0.5


def merge_tracks(parts: Sequence[Tracks]) -> Tracks:
    """Join frames of the same time. An id that an earlier part uses becomes `PART:ID`.

    Where there are skeletons, people's boxes are left out: those named "person", and those without
    a name, or with a mere class number, that fit a skeleton.
    """
    if len(parts) == 1:
        return parts[0]
    _, people, objects = zip(*(part.census() for part in parts), strict=True)
    with_people = [part for part, ids in zip(parts, people, strict=True) if ids]
    first = (with_people or parts)[0]
    if other := next((part for part in with_people if part.skeleton != first.skeleton), None):
        raise InputError(f"{first.source} and {other.source} have different skeletons.")

    source = " + ".join(part.source for part in parts)

    def frames(index: int) -> Iterator[Frame]:
        taken_people, taken_objects = set().union(*people[:index]), set().union(*objects[:index])
        for chunk in parts[index].chunks():
            yield from replace(
                chunk,
                people=_set_apart(chunk.people, taken_people, index + 1),
                objects=_set_apart(chunk.objects, taken_objects, index + 1),
            )

    def chunks() -> Iterator[Chunk]:
        ordered = heapq.merge(*map(frames, range(len(parts))), key=lambda frame: frame.time)
        joined = (_joined(moment, bool(with_people)) for moment in _moments(ordered))
        return in_chunks(joined, first.skeleton, first.size, source)

    return Tracks(first.skeleton, first.size, chunks, source)


def _set_apart(rows: Sightings, taken: set[str], part: int) -> Sightings:
    ids = [f"{part}:{id}" if str(id) in taken else id for id in rows.ids]
    return replace(rows, ids=ids)


def _moments(frames: Iterable[Frame]) -> Iterator[list[Frame]]:
    moment: list[Frame] = []
    for frame in frames:
        if moment and abs(frame.time - moment[0].time) > TIME_TOLERANCE:
            yield moment
            moment = []
        moment.append(frame)
    if moment:
        yield moment


def _joined(frames: Sequence[Frame], has_skeletons: bool) -> Frame:
    people: list[tuple[Id | None, Floats, Floats | None]] = []
    objects: list[tuple[Id | None, Floats, Floats | None, str | None]] = []
    for frame in frames:
        ids = list(frame.person_ids if frame.person_ids is not None else ())
        vectors = _rows(frame.person_appearance, len(ids))
        people += zip(ids, np.asarray(frame.keypoints), vectors, strict=True)
        ids = list(frame.object_ids if frame.object_ids is not None else ())
        vectors = _rows(frame.object_appearance, len(ids))
        names = frame.object_names or [None] * len(ids)
        rows = zip(ids, np.asarray(frame.boxes), vectors, names, strict=True)
        objects += (row for row in rows if not (has_skeletons and is_person(row[3])))
    if people and any(_is_unnamed(row[3]) for row in objects):
        bodies = np.nan_to_num(skeleton_boxes([row[1] for row in people]))
        fits = overlaps(np.array([row[1] for row in objects]), bodies).max(axis=1) > _SAME_BODY
        objects = [
            r for r, fit in zip(objects, fits, strict=True) if not (fit and _is_unnamed(r[3]))
        ]
    return Frame(
        frames[0].time,
        keypoints=[row[1] for row in people],
        person_ids=[row[0] for row in people],
        boxes=[row[1] for row in objects],
        object_ids=[row[0] for row in objects],
        object_names=[row[3] for row in objects],
        person_appearance=_table([row[2] for row in people]),
        object_appearance=_table([row[2] for row in objects]),
    )


def _is_unnamed(name: str | None) -> bool:
    return not name or name.isdigit()


def _rows(table: ArrayLike | None, count: int) -> list[Floats | None]:
    return [None] * count if table is None else list(np.asarray(table))


def _table(vectors: Sequence[Floats | None]) -> list[Floats] | None:
    given = next((vector for vector in vectors if vector is not None), None)
    return None if given is None else [given * np.nan if v is None else v for v in vectors]
