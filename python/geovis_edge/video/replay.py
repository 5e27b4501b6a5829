"""Keeps the result of a costly pass on disk, for the passes after it."""

import pickle
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import IO

from geovis_edge.data.chunk import Chunk


class Replay:
    """Starts a pass when called. Once one has reached the end, later ones repeat it."""

    def __init__(self, compute: Callable[[], Iterable[Chunk]]) -> None:
        self._compute = compute
        self._saved: tuple[IO[bytes], int] | None = None

    def __call__(self) -> Iterator[Chunk]:
        return self._record() if self._saved is None else self._repeat(*self._saved)

    def _record(self) -> Iterator[Chunk]:
        with ExitStack() as cleanup:
            file = cleanup.enter_context(TemporaryFile())  # nameless, so only we can write to it
            for chunk in self._compute():
                pickle.dump(chunk, file)
                yield chunk
            self._saved = file, file.tell()
            weakref.finalize(self, cleanup.pop_all().close)

    def _repeat(self, file: IO[bytes], end: int) -> Iterator[Chunk]:
        position = 0
        while position < end:
            file.seek(position)  # another pass may have moved it
            chunk = pickle.load(file)
            position = file.tell()
            yield chunk
