"""One camera's live state."""

from geovis_edge import _engine
from geovis_edge.data.frame import Frame
from geovis_edge.data.update import Update


class Stream:
    """Made by `Recognizer.stream`. Use it from one thread at a time."""

    __slots__ = ("_native", "name")

    def __init__(self, native: _engine.Stream, name: str) -> None:
        self._native = native
        self.name = name

    def push(self, frame: Frame) -> Update:
        """Take the next frame. One that is refused leaves the stream as it was."""
        return self._native.push(frame)

    def guesses(self) -> Update:
        """The newest guesses, with no segments."""
        return self._native.guesses()

    def close(self) -> Update:
        """End every open segment."""
        return self._native.close()

    @property
    def problem(self) -> str | None:
        """Why the frames so far give no labels or wrong ones, and what to do, if that is so."""
        return self._native.problem

    @property
    def untracked(self) -> int:
        """How many people and objects were skipped for having the id None or -1."""
        return self._native.untracked

    def __repr__(self) -> str:
        return f'stream "{self.name}"'
