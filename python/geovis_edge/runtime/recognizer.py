"""A loaded model, which labels recordings and live streams."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from numbers import Integral
from typing import Any

from geovis_edge import _engine
from geovis_edge.data.chunk import Chunk, Floats
from geovis_edge.data.frame import Frame
from geovis_edge.data.skeleton import Skeleton, SkeletonLike
from geovis_edge.data.timeline import Timeline
from geovis_edge.data.tracks import Tracks
from geovis_edge.data.update import News, Update
from geovis_edge.data.zone import Zone
from geovis_edge.errors import InputError, ModelError
from geovis_edge.formats.atomic import PathLike
from geovis_edge.formats.tracks import read_tracks
from geovis_edge.runtime.backends import start_engine
from geovis_edge.runtime.batch import Batch
from geovis_edge.runtime.camera import Zones, camera_for
from geovis_edge.runtime.card import Card
from geovis_edge.runtime.given_segments import label_given
from geovis_edge.runtime.model_file import Arrays, bundled_models, model_bytes, parse_model
from geovis_edge.runtime.stream import Stream
from geovis_edge.runtime.windows import classify_windows

DEFAULT_MODEL = "tabletop"
MOST_THREADS = 1024

_Remake = tuple[Callable[..., "Recognizer"], tuple[Any, ...]]


class Recognizer:
    """Tells who does what, to which object, from when to when.

    Threads may share one. A pickle holds the whole model, and `auto` chooses anew where it loads.
    """

    def __init__(
        self,
        model: PathLike = DEFAULT_MODEL,
        backend: str = "auto",
        threads: int = 1,
        precision: str = "auto",
    ) -> None:
        """Load a bundled model by name, or a model file.

        The precision `auto` is the back end's fastest that passed the model's label check.
        """
        if not isinstance(threads, int) or not 1 <= threads <= MOST_THREADS:
            raise InputError(f"threads must be from 1 to {MOST_THREADS}, but got {threads!r}.")
        self._load(os.fspath(model), model_bytes(model), backend, threads, precision)

    @classmethod
    def from_function(
        cls, card: Card, run: Callable[[Arrays], Sequence[Floats]], backend: str
    ) -> "Recognizer":
        """Put any function from the network's inputs to its outputs behind the engine."""
        network = _engine.Network.from_function(run, card.features, card.state_width)
        recognizer = cls.__new__(cls)
        engine = _engine.Engine(card.features, card.decoding, network, 1)
        recognizer._start("", card, backend, "float32", engine)
        recognizer._remake = cls.from_function, (card, run, backend)
        return recognizer

    @classmethod
    def _unpickle(cls, *arguments: Any) -> "Recognizer":
        recognizer = cls.__new__(cls)
        recognizer._load(*arguments)
        return recognizer

    def __reduce__(self) -> _Remake:
        return self._remake

    def _load(self, source: str, data: bytes, backend: str, threads: int, precision: str) -> None:
        model = parse_model(source, data)
        self._start(source, model.card, *start_engine(model, backend, threads, precision))
        self._remake: _Remake = self._unpickle, (source, data, backend, threads, precision)

    def _start(
        self, source: str, card: Card, backend: str, precision: str, engine: _engine.Engine
    ) -> None:
        self._source = source
        self.card = card
        self.backend = backend
        self.precision = precision
        self._engine = engine
        self._stream_numbers = count(1)

    @property
    def delay(self) -> float:
        """Seconds from a moment to its final label, for frames at the model's rate or faster."""
        return self.card.delay

    def recognize(
        self,
        tracks: Tracks | PathLike,
        zones: Zones = None,
        *,
        rotate: int = 0,
        object_labels: bool = True,
    ) -> Timeline:
        """Label a whole recording. `rotate` turns it upright, in degrees clockwise."""
        if not isinstance(tracks, Tracks):
            tracks = read_tracks(tracks)
        camera = camera_for(self.card.features, tracks.skeleton, tracks.size, zones, rotate)
        segments, problem, fatal = self._engine.recognize(camera, tracks, object_labels, 0)
        if problem:
            if fatal or not any(segment.entity == "person" for segment in segments):
                raise InputError(f"{tracks.source}: {problem}")
            warnings.warn(f"{tracks.source}: {problem}", stacklevel=2)
        return Timeline(segments, self.card.person_labels)

    def label_segments(
        self, tracks: Tracks | PathLike, segments: Timeline, zones: Zones = None, *, rotate: int = 0
    ) -> Timeline:
        """Label segments whose bounds are given. One that the model has no word on is left out."""
        return label_given(segments, self.recognize(tracks, zones, rotate=rotate))

    def classify_windows(
        self,
        tracks: Tracks | PathLike,
        zones: Zones = None,
        seconds: float = 4.0,
        *,
        rotate: int = 0,
    ) -> Timeline:
        """Cut a recording into windows, and label each person in each as `label_segments` would."""
        if not isinstance(tracks, Tracks):
            tracks = read_tracks(tracks)
        camera = camera_for(self.card.features, tracks.skeleton, tracks.size, zones, rotate)

        def recognize(window: Tracks) -> Timeline:
            # The last step counts in full, so that a glimpse gets a label too.
            return Timeline(self._engine.recognize(camera, window, False, 1 / self.card.rate)[0])

        return Timeline(classify_windows(recognize, tracks, seconds, self.card.rate))

    def stream(
        self,
        skeleton: SkeletonLike,
        size: Sequence[float],
        zones: Zones = None,
        name: str | None = None,
        *,
        rotate: int = 0,
        object_labels: bool = True,
    ) -> Stream:
        """Open a stream for one camera. `name` stands in warnings and in the errors of `push`."""
        if self.card.decoding.offline:
            raise ModelError(
                f"{self._source or 'this model'} is offline: it reads whole recordings with"
                f" recognize(). For a stream, {self._live_twin()}."
            )
        layout = Skeleton.of(skeleton)
        camera = camera_for(self.card.features, layout, size, zones, rotate)
        name = name or str(next(self._stream_numbers))
        return Stream(_engine.Stream(self._engine, camera, layout, str(name), object_labels), name)

    def batch(
        self,
        cameras: int,
        skeleton: SkeletonLike,
        size: Sequence[float],
        zones: Sequence[Zones] | None = None,
        *,
        rotate: int = 0,
        object_labels: bool = False,
    ) -> Batch:
        """Open streams for cameras of one skeleton and size. `zones` has an entry for each."""
        if not isinstance(cameras, Integral) or cameras < 1:
            raise InputError(f"a batch needs 1 or more cameras, but got {cameras!r}.")
        zones = [None] * cameras if zones is None else zones
        if (
            isinstance(zones, str | os.PathLike)
            or len(zones) != cameras
            or any(isinstance(own, Zone) for own in zones)
        ):
            raise InputError(
                f"zones needs an entry for each of the {cameras} cameras: a zones file, a list of"
                " Zone, or None."
            )
        streams = [
            self.stream(skeleton, size, own, str(n), rotate=rotate, object_labels=object_labels)
            for n, own in enumerate(zones)
        ]
        return Batch(self._engine, streams)

    def push(self, frames: Mapping[Stream, Frame]) -> dict[Stream, Update]:
        """Give many streams a frame each, in one batched step. One refusal changes none."""
        return self._engine.push(list(frames), list(frames.values()))

    def step(self, streams: Sequence[Stream], frames: Sequence[Frame] | Chunk) -> News:
        """As `push`, but a refusal holds up no other stream, and guesses are made only on demand.

        A chunk has one frame for each stream, whose times need not rise.
        """
        return self._engine.step(
            list(streams), frames if isinstance(frames, Chunk) else list(frames)
        )

    def _live_twin(self) -> str:
        if (name := self._source.removesuffix("-offline")) in bundled_models():
            return f'use "{name}"'
        preset = "scene" if self.card.features.zones_only else "geovis"
        return f'train on its data with the preset "{preset}"'
