"""Runs one model for all of its cameras, in batched steps."""

import threading
import time
from collections.abc import Callable

from geovis_edge.errors import GeoVisError
from geovis_edge.runtime.recognizer import Recognizer
from geovis_edge.serve.camera import Camera

_GATHER_SECONDS = 0.004
_WATCH_SECONDS = 0.25
_PROGRESS_TURNS = 16  # A few cameras at each watch, so that no step waits for all of them.


class Stepper:
    """A step takes one frame from each camera that has one, and waits for no other."""

    def __init__(self, recognizer: Recognizer, observe_latency: Callable[[float], None]) -> None:
        self.recognizer, self._observe_latency = recognizer, observe_latency
        self.cameras: list[Camera] = []
        self.filled = threading.Event()
        self._watched, self._turn = 0.0, 0

    def run(self, stopping: threading.Event) -> None:
        while not stopping.is_set():
            if self.filled.wait(_WATCH_SECONDS) and len(self.cameras) > 1:
                time.sleep(_GATHER_SECONDS)  # Waking for each frame would cost more than its step.
            self.filled.clear()
            while self.step() and not stopping.is_set():
                pass
        for camera in self.cameras:
            camera.stop()

    def step(self) -> bool:
        """Do what is due, and say whether more frames wait."""
        now = time.monotonic()
        ready = [camera for camera in self.cameras if camera.inbox.frames]
        steps = {camera: step for camera in ready if (step := camera.next_step(now))}
        try:
            updates = self.recognizer.push(dict(steps.values()))
        except GeoVisError:
            updates = {}
            # A refusal changes no stream, so each can take its frame alone.
            for camera, (stream, frame) in steps.items():
                try:
                    updates[stream] = stream.push(frame)
                except GeoVisError as error:
                    camera.refuse(error)
        for camera, (stream, frame) in steps.items():
            if stream in updates:
                camera.decided(frame, updates[stream])
                self._observe_latency(time.monotonic() - camera.arrival)
        self._tend(now)
        return any(camera.inbox.frames for camera in ready)

    def _tend(self, now: float) -> None:
        if now - self._watched < _WATCH_SECONDS:
            return
        self._watched, self._turn = now, (self._turn + 1) % _PROGRESS_TURNS
        for camera in self.cameras:
            camera.watch(now)
        for camera in self.cameras[self._turn :: _PROGRESS_TURNS]:
            camera.save_progress()
