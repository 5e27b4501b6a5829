"""A recording of tracked people and objects."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from geovis_edge.data.chunk import Chunk
from geovis_edge.data.frame import Frame
from geovis_edge.data.skeleton import Skeleton, SkeletonLike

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
        """Copy frames into memory."""
        layout = Skeleton.of(skeleton)
        chunks = list(in_chunks(frames, layout))
        return cls(layout, size, lambda: chunks, source)

    def __iter__(self) -> Iterator[Frame]:
        for chunk in self.chunks():
            yield from chunk

    def __len__(self) -> int:
        return sum(len(chunk) for chunk in self.chunks())


def in_chunks(frames: Iterable[Frame], skeleton: Skeleton) -> Iterator[Chunk]:
    """Gather frames into chunks as they come."""
    remaining = iter(frames)
    while batch := list(islice(remaining, FRAMES_PER_CHUNK)):
        yield Chunk.from_frames(batch, skeleton)
