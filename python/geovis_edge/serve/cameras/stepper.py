"""Runs one model for all of its cameras, in batched steps."""

import threading
import time
from collections.abc import Callable

from geovis_edge.data.frame import Frame
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.data.update import Update
from geovis_edge.errors import InputError
from geovis_edge.runtime.recognizer import Recognizer
from geovis_edge.runtime.stream import Stream
from geovis_edge.serve.cameras.camera import Camera, Model
from geovis_edge.serve.cameras.lines import View, parse_frames
from geovis_edge.serve.history.record import EndReason

_GATHER_SECONDS = 0.004
_TEND_SECONDS = 0.25
_TEND_TURNS, _PROGRESS_TURNS = 16, 256


class Stepper:
    """A step takes one frame from each camera that has one, and waits for no other."""

    def __init__(self, recognizer: Recognizer, observe_latency: Callable[[float], None]) -> None:
        self.model = Model(recognizer, threading.Event(), threading.Lock())
        self.cameras: list[Camera] = []
        self._observe_latency = observe_latency
        self._turn = 0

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
            self._decide(self._frames(ready, now))
            self._tend(now)
        return any(camera.inbox.frames for camera in ready)

    def _frames(self, ready: list[Camera], now: float) -> list[tuple[Camera, Stream, Frame]]:
        frames: list[tuple[Camera, View, Frame | InputError]] = []
        lines: dict[Skeleton, list[tuple[Camera, View, bytes]]] = {}
        for camera in ready:
            if taken := camera.inbox.take(now):
                camera.arrival, view, item = taken
                if isinstance(item, Frame):
                    frames.append((camera, view, item))
                else:
                    lines.setdefault(view.skeleton, []).append((camera, view, item))
        for skeleton, group in lines.items():
            cameras, views, texts = zip(*group, strict=True)
            frames += zip(cameras, views, parse_frames(texts, skeleton), strict=True)
        steps = []
        for camera, view, frame in frames:
            if isinstance(frame, InputError):
                camera.refuse(frame)
            elif stream := camera.stream_for(view, frame):
                steps.append((camera, stream, frame))
        return steps

    def _decide(self, steps: list[tuple[Camera, Stream, Frame]]) -> None:
        if not steps:
            return
        cameras, streams, frames = zip(*steps, strict=True)
        news = self.model.recognizer.step(streams, frames)
        for n, (camera, frame) in enumerate(zip(cameras, frames, strict=True)):
            if n in news.refused:
                camera.refuse(news.refused[n])
            else:
                told = news.started[n], news.ended[n]
                camera.decided(frame, Update(frame.time, {}, {}, *told, settled=news.settled[n]))
                self._observe_latency(time.monotonic() - camera.arrival)

    def _tend(self, now: float) -> None:
        """A few cameras at each turn, so that no step waits for all of them."""
        turns = range(self._turn + 1, int(now * _TEND_TURNS / _TEND_SECONDS) + 1)
        for turn in turns[-_TEND_TURNS:]:
            for camera in self.cameras[turn % _TEND_TURNS :: _TEND_TURNS]:
                camera.tend(now)
        for turn in turns[-_PROGRESS_TURNS:]:
            for camera in self.cameras[turn % _PROGRESS_TURNS :: _PROGRESS_TURNS]:
                camera.save_progress()
        self._turn = turns.stop - 1
