"""A camera on loopback: mediamtx, and a thread that publishes a drawn scene to it."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import threading
import time
from fractions import Fraction
from pathlib import Path

import av
from tests.video.scenes import SIZE, scene

PASSWORD = "hunter#2"
FPS = 20
_INSTALLED = (
    Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "geovis-edge-servers"
)
MEDIAMTX = shutil.which("mediamtx") or shutil.which("mediamtx", path=_INSTALLED / "bin")


class LoopbackCamera:
    def __init__(self, folder):
        self.sends_key_frames, self.sent = True, 0
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = f"127.0.0.1:{free.getsockname()[1]}"
        self.url = f"rtsp://admin:{PASSWORD}@{address}/door"
        self.stalled = False
        self._settings = folder / "mediamtx.yml"
        permissions = [{"action": "publish"}, {"action": "read"}]
        settings = {
            **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
            "rtspAddress": address,
            "rtspTransports": ["tcp"],
            "readTimeout": "60s",
            "authInternalUsers": [{"user": "admin", "pass": PASSWORD, "permissions": permissions}],
            "paths": {"door": {}},
        }
        self._settings.write_text(json.dumps(settings))

    def start(self):
        """Each start counts its timestamps from 0."""
        self._server = subprocess.Popen([MEDIAMTX, self._settings], stdout=subprocess.PIPE)
        assert any(b"[RTSP]" in line for line in self._server.stdout), "mediamtx did not start"
        self._stopping, sending = threading.Event(), threading.Event()
        self._publisher = threading.Thread(target=self._publish, args=[sending], daemon=True)
        self._publisher.start()
        assert sending.wait(20)

    def stop(self):
        self._server.terminate()
        self._server.communicate()
        self._stopping.set()
        self._publisher.join()

    def _publish(self, sending):
        options = {"rtsp_transport": "tcp"}
        with (
            contextlib.suppress(av.FFmpegError),
            av.open(
                self.url.replace("#", "%23"), "w", "rtsp", container_options=options
            ) as container,
        ):
            stream = container.add_stream("h264", FPS, {"tune": "zerolatency", "g": "100000"})
            stream.codec_context.width, stream.codec_context.height = SIZE
            began = time.monotonic()
            while not self._stopping.wait(1 / FPS):
                if not self.stalled:
                    frame = av.VideoFrame.from_ndarray(
                        scene([100 + 4 * (int(time.monotonic() * 3) % 2)]), "rgb24"
                    )
                    frame.pts = round((time.monotonic() - began) * FPS)
                    frame.time_base = Fraction(1, FPS)
                    if self.sends_key_frames:
                        frame.pict_type = av.video.frame.PictureType.I
                    container.mux(stream.encode(frame))
                    self.sent += 1
                    sending.set()
