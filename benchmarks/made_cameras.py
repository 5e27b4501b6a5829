"""1080p cameras for the video benchmark, made from the visitors' clip."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, islice
from pathlib import Path

import av
import numpy as np

VISITORS = Path("video", "one-by-one-person-detection.mp4")
STARTS = (6, 23, 51)  # of three visits, in seconds
FPS, SECONDS = 25, 20


def made_video(data: Path, folder: Path, people: int) -> Path:
    """Three visits side by side, or the empty room. Another process spares this one's memory."""
    if not (path := folder / f"{people}-people.ts").exists():
        with ProcessPoolExecutor(1) as pool:
            pool.submit(_write, data / VISITORS, path, people).result()
    return path


def _write(visitors: Path, path: Path, people: int) -> None:
    """As a camera would: a sensor's noise, 4 Mbit/s, a key frame every 2 s, and no B-frames."""
    with av.open(visitors) as source:
        clip = [frame.to_ndarray(format="rgb24") for frame in islice(source.decode(video=0), 650)]
    noise = np.random.default_rng(0).normal(0, 2, (1280, 1920)).round().astype(np.int16)
    with av.open(path, "w") as container:
        options = {"preset": "veryfast", "bf": "0", "g": "50", "b": "4M"}
        stream = container.add_stream("h264", FPS, options)
        stream.codec_context.width, stream.codec_context.height = 1920, 1080
        for index in range(FPS * SECONDS):
            # Each visit plays for 10 s and then backwards, so that all three stay in view.
            step = 10 + min(index, FPS * SECONDS - index) * 10 // FPS
            tiles = [clip[10 * start + step][:, 320:576] for start in STARTS]
            pixels = np.hstack(tiles) if people else clip[0]
            frame = av.VideoFrame.from_ndarray(pixels.astype(np.uint8), "rgb24")
            planes = frame.to_ndarray(width=1920, height=1080, format="yuv420p")
            planes[:1080] = (planes[:1080] + noise[37 * index % 200 :][:1080]).clip(0, 255)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        container.mux(stream.encode())


@contextmanager
def served(video: Path) -> Iterator[str]:
    """The address on loopback at which each client gets the file, for ever and in real time."""
    content = video.read_bytes()
    pieces = FPS * SECONDS
    size = -(-len(content) // pieces)

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            began = time.monotonic()
            with suppress(OSError):
                self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
                for index in count():
                    time.sleep(max(0, began + index / FPS - time.monotonic()))
                    start = index % pieces * size
                    self.wfile.write(content[start : start + size])

    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/camera"
        server.shutdown()
