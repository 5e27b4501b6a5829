"""Runs one model for all of its cameras, in batched steps."""

import threading
import time
from collections.abc import Callable, Iterator

from geovis_edge.data.frame import Frame
from geovis_edge.errors import GeoVisError, InputError
from geovis_edge.runtime.recognizer import Recognizer
from geovis_edge.runtime.stream import Stream
from geovis_edge.serve.cameras.camera import Camera, Model
from geovis_edge.serve.cameras.lines import parse_frame
from geovis_edge.serve.history.record import EndReason

_GATHER_SECONDS = 0.004
_TEND_SECONDS = 0.25
_PROGRESS_TURNS = 16  # A few cameras at each turn, so that no step waits for all of them.


class Stepper:
    """A step takes one frame from each camera that has one, and waits for no other."""

    def __init__(self, recognizer: Recognizer, observe_latency: Callable[[float], None]) -> None:
        self.model = Model(recognizer, threading.Event(), threading.Lock())
        self.cameras: list[Camera] = []
        self._observe_latency = observe_latency
        self._tended, self._turn = 0.0, 0

    def add(self, camera: Camera) -> None:
        with self.model.lock:
            self.cameras.append(camera)
            camera.show()

    def remove(self, camera: Camera, reason: EndReason) -> None:
        with self.model.lock:
            self.cameras.remove(camera)
            camera.stop(reason)

    def run(self, stopping: threading.Event) -> None:
        filled = self.model.filled
        while not stopping.is_set():
            if filled.wait(_TEND_SECONDS) and len(self.cameras) > 1:
                time.sleep(_GATHER_SECONDS)  # Waking for each frame would cost more than its step.
            filled.clear()
            while self.step() and not stopping.is_set():
                time.sleep(0)  # Whoever waits for the lock gets a turn.
        for camera in list(self.cameras):
            self.remove(camera, "stopped")

    def step(self) -> bool:
        """Do what is due, and say whether more frames wait."""
        with self.model.lock:
            now = time.monotonic()
            ready = [camera for camera in self.cameras if camera.inbox.frames]
            self._decide(list(self._frames(ready, now)))
            self._tend(now)
        return any(camera.inbox.frames for camera in ready)

    def _frames(self, ready: list[Camera], now: float) -> Iterator[tuple[Camera, Stream, Frame]]:
        for camera in ready:
            if taken := camera.inbox.take(now):
                camera.arrival, view, item = taken
                try:
                    frame = item if isinstance(item, Frame) else parse_frame(item, view.skeleton)
                except InputError as error:
                    camera.refuse(error)
                    continue
                if stream := camera.stream_for(view, frame):
                    yield camera, stream, frame

    def _decide(self, steps: list[tuple[Camera, Stream, Frame]]) -> None:
        try:
            updates = self.model.recognizer.push({stream: frame for _, stream, frame in steps})
        except GeoVisError:
            updates = {}
            for camera, stream, frame in steps:
                try:
                    updates[stream] = stream.push(frame)
                except GeoVisError as error:
                    camera.refuse(error)
        for camera, stream, frame in steps:
            if stream in updates:
                camera.decided(frame, updates[stream])
                self._observe_latency(time.monotonic() - camera.arrival)

    def _tend(self, now: float) -> None:
        if now - self._tended < _TEND_SECONDS:
            return
        self._tended, self._turn = now, (self._turn + 1) % _PROGRESS_TURNS
        for camera in self.cameras:
            camera.tend(now)
        for camera in self.cameras[self._turn :: _PROGRESS_TURNS]:
            camera.save_progress()
