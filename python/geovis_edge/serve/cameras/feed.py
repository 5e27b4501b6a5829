"""Brings a camera the frames of a video source, or of a file that plays in a loop."""

import threading
import time
from importlib import import_module
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from geovis_edge.data.tracks import Tracks
from geovis_edge.errors import GeoVisError, InputError, needs_extra
from geovis_edge.formats.tracks import read_tracks
from geovis_edge.serve.cameras.camera import Camera
from geovis_edge.serve.cameras.lines import View
from geovis_edge.serve.site_file import blaming
from geovis_edge.video import NETWORK_NAMES, Networks, VideoTracks, coco, is_video, read_video
from geovis_edge.video.source import Source

_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 0.5, 10.0
_LOOP_PAUSE = 0.1


class Feed:
    """A missing file or extra is an error at once. A camera that is away is tried for ever."""

    def __init__(self, camera: Camera, source: str | int, networks: Networks) -> None:
        self._camera, self._source, settings = camera, source, camera.settings
        self._networks = Networks(settings.threads, cameras=1) if settings.threads else networks
        self._tracks: Tracks | None = None
        self._choices: dict[str, Any] = {}
        for key, names in NETWORK_NAMES.items():
            if (choice := getattr(settings, key)) is not None:
                # The site file makes a path of each, and a file of that name comes first.
                file = Path(choice)
                if not file.is_file() and file.name not in names:
                    raise InputError(
                        f"cameras.{camera.name}.{key}: there is no file {file}, and it is none of"
                        f" {', '.join(names)}."
                    )
                self._choices[key] = file if file.is_file() else file.name
        if isinstance(settings.objects, list):
            with blaming(f"cameras.{camera.name}.objects"):
                coco.check_names(settings.objects)
        with blaming(f"cameras.{camera.name}.source"):
            video = Source.of(source)
            if video.path and not video.path.exists():
                raise InputError(f"expected a URL, a webcam or a file, but got {video.name}.")
            if is_video(source):
                with needs_extra("video"):
                    for module in ("decoding", "pipeline"):
                        import_module(f"geovis_edge.video.{module}")
            else:
                self._tracks = read_tracks(Path(str(source)))
                camera.recognizer.stream(self._tracks.skeleton, self._tracks.size)

    def run(self, stopping: threading.Event) -> None:
        pause = _FIRST_RETRY_SECONDS
        while not stopping.is_set():
            try:
                tracks = self._tracks = self._open() if self._tracks is None else self._tracks
                self._camera.inbox.view = View(tracks.skeleton, tracks.size)
                if isinstance(tracks, VideoTracks) and tracks.live:
                    self._relay(tracks, stopping)
                else:
                    self._play(tracks, stopping)
            except Exception as error:  # One source must not end the other cameras.
                # A decoder's own message may hold the address with its password.
                is_ours = isinstance(error, GeoVisError)
                self._camera.source_error = str(error) if is_ours else f"{type(error).__name__}."
                stopping.wait(pause)
                pause = min(2 * pause, _LAST_RETRY_SECONDS)

    def close(self) -> None:
        """Let go of a live source, from any thread."""
        if isinstance(self._tracks, VideoTracks):
            self._tracks.close()

    def _open(self) -> VideoTracks:
        settings, card = self._camera.settings, self._camera.recognizer.card
        tracks = read_video(
            self._source,
            rate=card.rate,
            objects=card.reads_objects if settings.objects is None else settings.objects,
            rotate=settings.rotate,
            frozen_after=settings.frozen_after,
            networks=self._networks,
            **self._choices,
        )
        self._camera.video = tracks.status
        return tracks

    def _relay(self, tracks: VideoTracks, stopping: threading.Event) -> None:
        self._camera.source_error = None
        for frame in tracks:
            if stopping.is_set():
                return
            if tracks.status.online:
                self._camera.inbox.put(frame)

    def _play(self, tracks: Tracks, stopping: threading.Event) -> None:
        shift = None
        for frame in tracks:
            if shift is None:
                shift, self._camera.source_error = time.monotonic() - frame.time, None
            if stopping.wait(frame.time + shift - time.monotonic()):
                return
            if self._camera.video is None or self._camera.video.online:
                self._camera.inbox.put(replace(frame, time=frame.time + shift))
        stopping.wait(_LOOP_PAUSE)
