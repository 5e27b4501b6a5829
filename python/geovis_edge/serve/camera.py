"""One camera: its stream, its events, and whether it is alive."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import inf

import numpy as np

from geovis_edge.data.frame import Frame
from geovis_edge.data.rule import LONGEST_NAME
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.data.update import Update
from geovis_edge.data.zone import Zone
from geovis_edge.errors import GeoVisError, InputError
from geovis_edge.runtime.events import Events
from geovis_edge.runtime.recognizer import Recognizer
from geovis_edge.runtime.stream import Stream
from geovis_edge.serve.hands import Hands
from geovis_edge.serve.inbox import Inbox
from geovis_edge.serve.lines import View, parse_frame
from geovis_edge.serve.problems import Problems
from geovis_edge.serve.record import EndReason, Record
from geovis_edge.serve.settings import CameraSettings
from geovis_edge.serve.site_file import blaming
from geovis_edge.serve.visits import Visits
from geovis_edge.video.status import Status

# A frame this far before the newest is not late: its sender's clock was set back.
_CLOCK_RESET = 1.0
_REFUSAL_SECONDS = 60.0


@dataclass(frozen=True)
class Outlets:
    """Where a camera's results go."""

    record: Callable[[Record], None]
    show: Callable[[str, bool, Mapping[str, bool]], None]
    """Takes the camera's name, whether it is online, and whether each zone is in use."""
    problems: Problems


class Camera:
    """Only its model's thread advances it. Any thread may read it, or replace `zones`."""

    def __init__(
        self,
        name: str,
        settings: CameraSettings,
        recognizer: Recognizer,
        zones: Sequence[Zone],
        outlets: Outlets,
        filled: threading.Event,
        hands_budget: int,
    ) -> None:
        self.name, self.settings, self.recognizer = name, settings, recognizer
        self._outlets, self._hands_budget = outlets, hands_budget
        view = None
        if settings.skeleton and settings.size:
            view = View(Skeleton.of(settings.skeleton), settings.size)
            with blaming(f"cameras.{name}.skeleton"):
                recognizer.stream(*view)
        with blaming(f"cameras.{name}.labels"):
            self.labels = _event_labels(settings.labels, recognizer)
        with blaming(f"cameras.{name}.zones"):
            self.check_zones(zones)
        self.inbox, self.zones = Inbox(filled, view), zones
        self.online = False
        self.in_use: dict[str, bool] = {}
        self.newest: tuple[Frame, Update] | None = None
        self.hands: Hands | None = None
        self.frames = self.refused = 0
        self.arrival = self._alive = self._moved = time.monotonic()
        self.video: Status | None = None
        self.silence: str | None = None
        """Why the source sends nothing, if it knows."""
        self._open: tuple[Stream, Visits] | None = None
        self._opened_with: tuple[View, Sequence[Zone]] | None = None
        self._time, self._keypoints = -inf, b""
        self._shown: tuple[bool, dict[str, bool]] | None = None
        self._show()

    def check_zones(self, zones: Sequence[Zone]) -> None:
        """Refuse zones that a stream or a topic could not take."""
        if any(len(zone.name) > LONGEST_NAME for zone in zones):
            raise InputError(f"a zone's name may have {LONGEST_NAME} characters.")
        self.recognizer.stream(self.recognizer.card.joints, (1, 1), zones)

    def receive(self, payload: bytes, retained: bool) -> None:
        """Take an MQTT message, on any one thread."""
        try:
            self.inbox.put_message(payload, retained)
        except InputError as error:
            self.refuse(error)

    def refuse(self, error: GeoVisError) -> None:
        self.refused += 1
        text = f"refused a frame: {error}"[:1000]
        self._outlets.problems.report(f"frames of {self.name!r}", text, _REFUSAL_SECONDS)

    def next_step(self, now: float) -> tuple[Stream, Frame] | None:
        """The next frame to push, and the stream to push it to."""
        if (taken := self.inbox.take(now)) is None:
            return None
        self.arrival, view, item = taken
        try:
            frame = item if isinstance(item, Frame) else parse_frame(item, view.skeleton)
            if self._is_frozen(frame):
                return None
            if frame.time < self._time - _CLOCK_RESET:
                self.recognizer.stream(*view, self.zones).push(frame)  # It may be merely wrong.
                text = f"its clock went back by {self._time - frame.time:.0f} s."
                self._outlets.problems.report(f"clock of {self.name!r}", text, _REFUSAL_SECONDS)
                self.close("reset")
            if self._opened_with != (view, self.zones):
                self.close("reset")
            self._open = self._open or self._start(view)
        except GeoVisError as error:
            self.refuse(error)
            return None
        return self._open[0], frame

    def decided(self, frame: Frame, update: Update) -> None:
        """Take the answer to `next_step`."""
        assert self._open
        assert self.hands
        self._open[1].push(update, self.arrival)
        self.newest, self._time, self._alive = (frame, update), update.time, self.arrival
        self.frames += 1
        self.hands.add(self.arrival, frame)
        if not self.online:
            self.online = True
            self._outlets.problems.resolve(f"camera {self.name!r}")
        if update.started or update.ended:
            self._show()

    def watch(self, now: float) -> None:
        """Call it a few times a second, with or without frames."""
        if now - self._alive > self.settings.timeout:
            self.online = False
            self.close("offline")
            reason = self.silence or "no usable frame is coming."
            if (
                self.settings.frozen_after
                and self.arrival - self._moved > self.settings.frozen_after
            ):
                reason = "its skeletons are frozen."
            self._outlets.problems.report(f"camera {self.name!r}", f"offline: {reason}")
        self._show()

    def save_progress(self) -> None:
        if self._open:
            self._open[1].save_progress()

    def close(self, reason: EndReason) -> None:
        """End the stream and its events. The next frame opens a new one."""
        if self._open:
            (stream, visits), self._open = self._open, None
            visits.close(stream.close(), reason)
        self.newest, self._time = None, -inf

    def stop(self) -> None:
        self.online = False
        self.close("stopped")
        self._show()

    def _start(self, view: View) -> tuple[Stream, Visits]:
        zones, settings = self.zones, self.settings
        stream = self.recognizer.stream(*view, zones, self.name)
        self._opened_with = view, zones
        if self.hands is None or self.hands.view != view:
            self.hands = Hands(view, self._hands_budget)
        rules = [
            Events(label, settings.min_duration, settings.max_gap, delay=self.recognizer.delay)
            for label in self.labels
        ]
        return stream, Visits(self.name, rules, self._outlets.record)

    def _is_frozen(self, frame: Frame) -> bool:
        """A live picture never gives the same skeletons for long, to the last bit."""
        keypoints = b"" if frame.keypoints is None else np.asarray(frame.keypoints).tobytes()
        if keypoints != self._keypoints or not keypoints:
            self._keypoints, self._moved = keypoints, self.arrival
        return 0 < self.settings.frozen_after < self.arrival - self._moved

    def _show(self) -> None:
        used = self._open[1].in_use if self._open else ()
        self.in_use = {zone.name: zone.name in used for zone in self.zones}
        if self._shown != (self.online, self.in_use):
            self._shown = self.online, self.in_use
            self._outlets.show(self.name, *self._shown)


def _event_labels(wanted: Sequence[str] | None, recognizer: Recognizer) -> list[str]:
    """By default, the labels that have a target; all of them if none has."""
    known = recognizer.card.decoding.people
    if unknown := [label for label in wanted or () if label not in known.names]:
        raise InputError(f'the model has no label "{unknown[0]}", but {", ".join(known.names)}.')
    with_target = [name for name, has in zip(known.names, known.has_target, strict=True) if has]
    return list(dict.fromkeys(wanted or with_target or known.names))
