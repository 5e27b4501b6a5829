"""The networks and the threads that several cameras share."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from geovis_edge.errors import InputError

if TYPE_CHECKING:
    from geovis_edge.video.stages import StageLoader, Stages

NETWORK_NAMES = {
    "detector": ("auto", "yolox-nano", "detr", "detr-int8"),
    "pose": ("auto", "movenet", "blazepose"),
    "appearance": ("mobilenet", "resnet50"),
}


class Networks:
    """Give one to each camera's `read_video`. They take turns, a frame each, in order of asking.

    Args:
        threads: For all cameras together; all cores by default.
        cameras: How many will share it, if known. With fewer than `threads`, each gets several.
    """

    def __init__(self, threads: int | None = None, cameras: int | None = None) -> None:
        if threads is None:
            cores = getattr(os, "sched_getaffinity", None)
            threads = len(cores(0)) if cores else os.cpu_count() or 1
        if not isinstance(threads, int) or threads < 1:
            raise InputError(f"threads must be a whole number above 0, but got {threads}.")
        self._free = min(threads, cameras or threads)
        self.threads_each = threads // self._free
        self._waiting: deque[threading.Event] = deque()
        self._lock = threading.Lock()
        self._loader: StageLoader | None = None

    def stages(self, *choices: Any) -> Stages:
        """Takes what `StageLoader.load` does."""
        from geovis_edge.video.stages import StageLoader

        with self._lock:
            self._loader = self._loader or StageLoader(self.threads_each)
        return self._loader.load(*choices)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Unlike a semaphore, it never lets a thread that has just had a turn go first again."""
        granted = threading.Event()
        with self._lock:
            if self._free:
                self._free -= 1
                granted.set()
            else:
                self._waiting.append(granted)
        granted.wait()
        try:
            yield
        finally:
            with self._lock:
                if self._waiting:
                    self._waiting.popleft().set()
                else:
                    self._free += 1
