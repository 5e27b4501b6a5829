"""One camera: whether it is alive, what it watches for, and what holds at present."""

import io
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from geovis_edge.data.frame import Frame
from geovis_edge.data.rule import LONGEST_NAME
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.data.update import Update
from geovis_edge.data.zone import Area, Zone
from geovis_edge.errors import GeoVisError, InputError
from geovis_edge.formats.zones import distinct
from geovis_edge.runtime.events import Events
from geovis_edge.runtime.events.rules import check_places
from geovis_edge.runtime.recognizer import Recognizer
from geovis_edge.runtime.stream import Stream
from geovis_edge.serve.cameras.hands import Hands
from geovis_edge.serve.cameras.inbox import Inbox
from geovis_edge.serve.cameras.lines import View
from geovis_edge.serve.cameras.rules import camera_rules, hints
from geovis_edge.serve.cameras.watch import Watch
from geovis_edge.serve.history.evidence import Evidence
from geovis_edge.serve.history.record import EndReason, Record
from geovis_edge.serve.history.replay import Scene
from geovis_edge.serve.problems import Problems
from geovis_edge.serve.settings import CameraSettings
from geovis_edge.serve.site_file import blaming
from geovis_edge.video.status import Status

# A frame this far before the newest is not late: its sender's clock was set back.
_CLOCK_RESET = 1.0
_REFUSAL_SECONDS = 60.0
_STUCK_SECONDS = 1.0
_MOST_AREAS = 256


class Layout(NamedTuple):
    zones: Sequence[Zone]
    areas: Sequence[Area]


class Model(NamedTuple):
    """What the cameras of one model share."""

    recognizer: Recognizer
    filled: threading.Event
    """Set when a frame waits."""
    lock: threading.Lock
    """Held by whoever touches their streams."""


@dataclass(frozen=True)
class Outlets:
    """Where a camera's results go."""

    record: Callable[[Record], None]
    show: Callable[[str, bool, Mapping[str, bool], Mapping[str, int], Mapping[str, bool]], None]
    """Takes the camera's name, and its `online`, `in_use`, `people` and `holding`."""
    problems: Problems
    evidence: Evidence


class Camera:
    """Any thread may read it. Its model's stepper advances it, under the model's lock."""

    def __init__(
        self,
        name: str,
        settings: CameraSettings,
        model: Model,
        layout: Layout,
        outlets: Outlets,
        hands_budget: int,
    ) -> None:
        self.name, self.settings, self.recognizer = name, settings, model.recognizer
        self._lock, self._outlets, self._hands_budget = model.lock, outlets, hands_budget
        view = None
        if settings.skeleton and settings.size:
            view = View(Skeleton.of(settings.skeleton), settings.size)
            with blaming(f"cameras.{name}.skeleton"):
                self.recognizer.stream(*view)
        self.rules = camera_rules(name, settings, self.recognizer.card)
        with blaming(f"cameras.{name}.zones"):
            self.check_layout(*layout)
        self.inbox, self.layout = Inbox(model.filled, view), layout
        self.online = False
        self.offline_reason: str | None = None
        self.offline_since = time.time()
        self.in_use: dict[str, bool] = {}
        self.people: dict[str, int] = {}
        self.holding: dict[str, bool] = {}
        self.hints: list[str] = []
        """Why it may give no events."""
        self.hands: Hands | None = None
        self.frames = self.refused = 0
        self.video: Status | None = None
        self.source_error: str | None = None
        self.arrival = self._alive = self._moved = time.monotonic()
        self._watch: Watch | None = None
        self._keypoints, self._refusal = b"", ""
        self._ever_used: set[str] = set()
        self._on_floor: list[str] = []
        self._shown: object = None

    def check_layout(self, zones: Sequence[Zone], areas: Sequence[Area]) -> None:
        """Refuse what a stream, a topic or the camera's rules could not take."""
        names = [zone.name for zone in zones] + [area.name for area in distinct(areas)]
        if any(len(name) > LONGEST_NAME for name in names):
            raise InputError(f"the name of a zone or area may have {LONGEST_NAME} characters.")
        if len(areas) > _MOST_AREAS:
            raise InputError(f"a camera may have {_MOST_AREAS} areas, but got {len(areas)}.")
        self.recognizer.stream(self.recognizer.card.joints, (1, 1), zones)
        check_places(self.rules, self.recognizer.card, zones, areas)

    def set_layout(self, zones: Sequence[Zone], areas: Sequence[Area]) -> None:
        """From any thread. Events in the zones and areas that keep their names go on."""
        self.check_layout(zones, areas)
        with self._lock:
            has_new_zones = list(zones) != list(self.layout.zones)
            self.layout = Layout(zones, areas)
            if watch := self._watch:
                watch.events.areas, watch.replays.scene = areas, self._scene(watch.view)
                if has_new_zones:
                    watch.switch_to(self._stream(watch.view))
            if has_new_zones:
                self._ever_used, self._on_floor = set(), []
            self.show()

    def newest(self) -> tuple[Frame, Update] | None:
        """From any thread: the newest frame and its guesses, unless the model is stuck."""
        if not self._lock.acquire(timeout=_STUCK_SECONDS):
            return None
        try:
            watch = self._watch
            return (watch.newest, watch.stream.guesses()) if watch and watch.newest else None
        finally:
            self._lock.release()

    def picture(self) -> bytes | None:
        """From any thread: a video source's newest picture as a JPEG, made in memory."""
        if self.video is None or (picture := self.video.picture) is None:
            return None
        file = io.BytesIO()
        picture.save(file, "JPEG", quality=85)
        return file.getvalue()

    @property
    def slowed(self) -> float:
        """A video's frames that were due, over those that were analysed."""
        return self.video.slowdown if self.video else 1.0

    def receive(self, payload: bytes, retained: bool) -> None:
        """Take an MQTT message, on any one thread."""
        try:
            self.inbox.put_message(payload, retained)
        except InputError as error:
            self.refuse(error)

    def refuse(self, error: GeoVisError) -> None:
        self.refused += 1
        self._refusal = f"refused a frame: {error}"[:1000]
        self._report("frames of", self._refusal, _REFUSAL_SECONDS)

    def stream_for(self, view: View, frame: Frame) -> Stream | None:
        """The stream to push the frame to, unless the frame is of no use."""
        watch = self._watch
        try:
            if self.video is None and self._is_frozen(frame):
                return None
            if watch and frame.time < watch.time - _CLOCK_RESET:
                self._stream(view).push(frame)  # It may be merely wrong.
                text = f"its clock went back by {watch.time - frame.time:.0f} s."
                self._report("clock of", text, _REFUSAL_SECONDS)
            elif watch and watch.view == view:
                return watch.stream
            self._close("reset")
            self._watch = self._start(view)
        except GeoVisError as error:
            self.refuse(error)
            return None
        return self._watch.stream

    def decided(self, frame: Frame, update: Update) -> None:
        """Take that stream's answer."""
        assert self._watch
        assert self.hands
        has_news = self._watch.push(frame, update, self.arrival)
        self._alive, self._refusal = self.arrival, ""
        self.frames += 1
        self.hands.add(self.arrival, frame)
        if not self.online:
            self.online, self.offline_reason, has_news = True, None, True
            self._outlets.problems.resolve(self._subject("camera"))
        if has_news:
            self.show()

    def tend(self, now: float) -> None:
        """Call it a few times a second, with or without frames."""
        if now - self._alive > self.settings.timeout:
            reason = self._why_offline()
            if reason != self.offline_reason:
                self.offline_reason, self.offline_since = reason, time.time()
            self.online = False
            self._close("offline")
            self._report("camera", f"offline: {reason}")
        self.show()

    def save_progress(self) -> None:
        """Call it every few seconds."""
        if self._watch and self.hands:
            self._watch.save_progress()
            unused = [zone for zone in self.layout.zones if zone.name not in self._ever_used]
            self._on_floor = self.hands.on_floor(unused)
        self._update_hints()

    def stop(self, reason: EndReason) -> None:
        self.online = False
        self._close(reason)
        self.show()
        for kind in ("camera", "frames of", "clock of", "events of"):
            self._outlets.problems.resolve(self._subject(kind))

    def show(self) -> None:
        """Bring the states up to date, and pass them on if they have changed."""
        if events := self._watch and self._watch.events:
            used, self.people, self.holding = events.in_use, events.people, events.holding
            self._ever_used.update(zone.name for zone in self.layout.zones if zone.name in used)
        else:
            used, self.people = set(), {area.name: 0 for area in self.layout.areas}
            self.holding = {rule.name: False for rule in self.rules}
        self.in_use = {zone.name: zone.name in used for zone in self.layout.zones}
        if self._shown != (state := (self.online, self.in_use, self.people, self.holding)):
            self._shown = state
            self._outlets.show(self.name, *state)
            self._update_hints()

    def _update_hints(self) -> None:
        on_floor = (zone for zone in self._on_floor if zone not in self._ever_used)
        self.hints = list(hints(self.rules, self.recognizer.card, self.layout.zones, on_floor))
        if self._watch and (problem := self._watch.stream.problem):
            self.hints.insert(0, problem[:1].upper() + problem[1:])
        if self.hints:
            self._report("events of", " ".join(self.hints))
        else:
            self._outlets.problems.resolve(self._subject("events of"))

    def _stream(self, view: View) -> Stream:
        zones, rotate = self.layout.zones, self._rotate
        return self.recognizer.stream(*view, zones, self.name, rotate=rotate, object_labels=False)

    @property
    def _rotate(self) -> int:
        """A video's pictures are turned before anyone is looked for."""
        return 0 if self.video else self.settings.rotate

    def _start(self, view: View) -> Watch:
        zones, areas = self.layout
        stream = self._stream(view)
        events = Events.of(
            self.recognizer, *view, zones, self.rules, areas=areas, defaults=(), rotate=self._rotate
        )
        if self.hands is None or self.hands.view != view:
            self.hands = Hands(view, self._hands_budget)
        replays = self._outlets.evidence.buffer(
            self._scene(view), self.settings.evidence, self.picture
        )
        return Watch(self.name, view, stream, events, self._outlets.record, replays)

    def _scene(self, view: View) -> Scene:
        return Scene(*view, *self.layout, self.recognizer.card.decoding.people)

    def _close(self, reason: EndReason) -> None:
        """End the stream and its events. The next frame opens a new one."""
        if watch := self._watch:
            self._watch = None
            watch.close(reason)

    def _is_frozen(self, frame: Frame) -> bool:
        """A tracker never gives the same skeletons for long, to the last bit."""
        keypoints = b"" if frame.keypoints is None else np.asarray(frame.keypoints).tobytes()
        if keypoints != self._keypoints or not keypoints:
            self._keypoints, self._moved = keypoints, self.arrival
        return 0 < self.settings.frozen_after < self.arrival - self._moved

    def _why_offline(self) -> str:
        if self.video is None and 0 < self.settings.frozen_after < self.arrival - self._moved:
            return "its skeletons are frozen."
        topic = self.settings.topic
        silence = f'no frame is coming on the topic "{topic}".' if topic else "no frame is coming."
        return self.source_error or (self.video and self.video.reason) or self._refusal or silence

    def _subject(self, kind: str) -> str:
        return f'{kind} "{self.name}"'

    def _report(self, kind: str, text: str, lasting: float = float("inf")) -> None:
        self._outlets.problems.report(self._subject(kind), text, lasting)
