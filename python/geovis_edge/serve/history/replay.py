"""An event's replay: the skeletons, labels and zones around it."""

import zlib
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from geovis_edge.data.chunk import Chunk, Sightings
from geovis_edge.data.frame import Frame, Id
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.data.timeline import Segment
from geovis_edge.data.zone import Area, Zone
from geovis_edge.runtime.card import Labels

_Values = tuple[float | None, ...]
_FRAME_OVERHEAD = 900


class Scene(NamedTuple):
    """What stays the same from frame to frame."""

    skeleton: Skeleton
    size: tuple[int, int]
    zones: Sequence[Zone]
    areas: Sequence[Area]
    labels: Labels


class _Person(Struct, gc=False):
    id: Id | None
    keypoints: Sequence[_Values]


class _Object(Struct, gc=False):
    id: Id | None
    box: _Values
    name: str | None


class _ReplayFrame(Struct, gc=False):
    time: float
    people: list[_Person]
    objects: list[_Object]


class Replay(Struct):
    """Stored as JSON, so a field that is added later needs a default.

    Times are seconds from the event's start.
    """

    size: tuple[int, int]
    joints: tuple[str, ...]
    zones: list[Zone]
    areas: list[Area]
    labels: dict[str, bool]
    """The model's labels for people, and whether each has a target."""
    frames: list[_ReplayFrame]
    segments: list[Segment]

    @classmethod
    def unpack(cls, data: bytes) -> "Replay":
        return msgspec.json.decode(zlib.decompress(data), type=cls)

    def to_frames(self) -> Iterator[Frame]:
        for frame in self.frames:
            people, objects = frame.people, frame.objects
            yield Frame(
                frame.time,
                np.array([p.keypoints for p in people], float).reshape(-1, len(self.joints), 3),
                [person.id for person in people],
                np.array([thing.box for thing in objects], float).reshape(-1, 4),
                [thing.id for thing in objects],
                [thing.name for thing in objects],
            )


class Footage(NamedTuple):
    """What a replay is made from. Most are never looked at, so they are left as they came."""

    scene: Scene
    start: float
    frames: Sequence[Frame]
    segments: Sequence[Segment]

    def packed(self) -> bytes:
        """The replay as it is stored."""
        return zlib.compress(msgspec.json.encode(self.replay()), 1)

    def replay(self) -> Replay:
        scene = self.scene
        chunk = Chunk.from_frames(self.frames, scene.skeleton)
        times = (chunk.times - self.start).round(4).tolist()
        decimals = max(5 - len(str(max(scene.size))), 1)
        people = list(map(_Person, chunk.people.ids, _rounded(chunk.people, decimals)))
        names = chunk.objects.names or [None] * len(chunk.objects.ids)
        objects = list(map(_Object, chunk.objects.ids, _rounded(chunk.objects, decimals), names))
        frames = map(
            _ReplayFrame, times, _by_frame(chunk.people, people), _by_frame(chunk.objects, objects)
        )
        moved = (
            replace(
                s, start=round(s.start - self.start, 4), end=round((s.end or 0) - self.start, 4)
            )
            for s in self.segments
        )
        labels = dict(zip(scene.labels.names, scene.labels.has_target, strict=True))
        return Replay(
            scene.size,
            scene.skeleton.joints,
            list(scene.zones),
            list(scene.areas),
            labels,
            list(frames),
            list(moved),
        )


def memory_of(frames: Sequence[Frame]) -> int:
    """About how many bytes the frames take, from a sample."""
    sample = [_memory_of_one(frame) for frame in frames[::16]]
    return sum(sample) * len(frames) // max(len(sample), 1)


def _memory_of_one(frame: Frame) -> int:
    arrays = frame.keypoints, frame.boxes, frame.person_appearance, frame.object_appearance
    return _FRAME_OVERHEAD + sum(getattr(array, "nbytes", 0) for array in arrays)


def _rounded(sightings: Sightings, decimals: int) -> list[Any]:
    values = sightings.values.astype(np.float64)
    rounded = values.round(decimals)
    if values.ndim == 3:
        rounded[..., 2] = values[..., 2].round(2)
    # As tuples of floats, which the garbage collector soon stops walking.
    return list(rounded.view([("", np.float64)] * values.shape[-1])[..., 0].tolist())


def _by_frame(sightings: Sightings, rows: list[Any]) -> list[list[Any]]:
    return [rows[start:stop] for start, stop in pairwise(sightings.offsets.tolist())]
