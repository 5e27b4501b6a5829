"""A recording of tracked people and objects."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from geovis_edge._engine import FrameChecker
from geovis_edge.data.chunk import Chunk
from geovis_edge.data.frame import Frame, Id, is_tracked
from geovis_edge.data.skeleton import Skeleton, SkeletonLike
from geovis_edge.errors import InputError

FRAMES_PER_CHUNK = 512


@dataclass(frozen=True)
class Tracks:
    """Iterates frames. A file is read anew on each pass, so it never sits in memory."""

    skeleton: Skeleton
    size: tuple[int, int]
    """Width and height of the picture, in pixels."""
    chunks: Callable[[], Iterable[Chunk]]
    """Starts a pass over the recording."""
    source: str = "tracks"
    """Names the recording in error messages."""

    @classmethod
    def from_frames(
        cls,
        frames: Iterable[Frame],
        skeleton: SkeletonLike,
        size: tuple[int, int],
        source: str = "tracks",
    ) -> "Tracks":
        """Check frames, and copy them into memory."""
        layout, size = Skeleton.of(skeleton), picture_size(size)
        chunks = list(in_chunks(frames, layout, size, source))
        return cls(layout, size, lambda: chunks, source)

    def census(self) -> "Census":
        """Count the frames and list the ids, in one pass."""
        return Census.of(self.chunks())

    def __iter__(self) -> Iterator[Frame]:
        for chunk in self.chunks():
            yield from chunk

    def __len__(self) -> int:
        return sum(len(chunk) for chunk in self.chunks())


class Census(NamedTuple):
    """What a recording holds: the text of each tracked id, in order of appearance."""

    frames: int
    people: list[str]
    objects: list[str]

    @classmethod
    def of(cls, chunks: Iterable[Chunk]) -> "Census":
        frames = 0
        people: dict[Id | None, None] = {}
        objects: dict[Id | None, None] = {}
        for chunk in chunks:
            frames += len(chunk)
            people.update(dict.fromkeys(chunk.people.ids))
            objects.update(dict.fromkeys(chunk.objects.ids))
        return cls(frames, _texts(people), _texts(objects))


def _texts(ids: Iterable[Id | None]) -> list[str]:
    return list(dict.fromkeys(map(str, filter(is_tracked, ids))))


def in_chunks(
    frames: Iterable[Frame],
    skeleton: Skeleton,
    size: tuple[int, int] = (1, 1),
    source: str = "tracks",
) -> Iterator[Chunk]:
    """Gather frames into chunks as they come."""
    remaining, checker = iter(frames), FrameChecker(skeleton, *size)
    while chunk := Chunk.from_frames(
        islice(remaining, FRAMES_PER_CHUNK), skeleton, checker, source
    ):
        yield chunk


def picture_size(size: Sequence[float]) -> tuple[int, int]:
    """Check a width and a height."""
    try:
        width, height = size
        if 1 <= width == int(width) and 1 <= height == int(height):
            return int(width), int(height)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"a size is a width and a height in whole pixels, but got {size!r}.")
