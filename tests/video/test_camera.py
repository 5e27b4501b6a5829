import io
import socket
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, islice

import numpy as np
import pytest
from PIL import Image
from tests.video.rtsp import MEDIAMTX, PASSWORD, LoopbackCamera
from tests.video.scenes import read_drawn, scene

from geovis_edge.errors import InputError
from geovis_edge.runtime.recognizer import Recognizer
from geovis_edge.video import decoding
from geovis_edge.video.camera import LiveClock


@pytest.fixture
def camera(tmp_path):
    if not MEDIAMTX:
        pytest.skip("mediamtx is missing; run .ci/install-servers")
    camera = LoopbackCamera(tmp_path)
    camera.start()
    yield camera
    camera.stop()


def until(frames, condition):
    """The frames up to the first that meets the condition."""
    seen, deadline = [], time.monotonic() + 30
    for frame in frames:
        seen.append(frame)
        if condition(frame):
            return seen
        assert time.monotonic() < deadline
    pytest.fail("the live source ended")


def test_a_stall_and_a_restart_are_survived_with_rising_times(camera, caplog, capfd):
    tracks = read_drawn(camera.url, timeout=2)
    frames = iter(tracks)
    seen = until(frames, lambda frame: frame.person_ids)

    camera.stalled = True
    seen += until(frames, lambda _: tracks.status.reconnects and not tracks.status.online)
    assert seen[-1].person_ids == []
    camera.stalled = False
    seen += until(frames, lambda frame: frame.person_ids)

    camera.stop()
    seen += until(frames, lambda _: "refused" in str(tracks.status.reason))
    assert not tracks.status.online
    assert tracks.status.since == pytest.approx(time.time(), abs=5)
    camera.start()
    seen += until(frames, lambda frame: frame.person_ids)

    assert tracks.status.online
    assert np.diff([frame.time for frame in seen]).min() > 1e-3
    assert seen[-1].time == pytest.approx(time.time(), abs=5)
    tracks.close()
    assert not list(frames)
    assert "stopped sending" in caplog.text
    assert PASSWORD not in f"{caplog.text} {capfd.readouterr()} {tracks}"


def test_no_segment_stays_open_while_the_camera_is_silent(camera):
    tracks = read_drawn(camera.url)
    stream = Recognizer("tabletop").stream(tracks.skeleton, tracks.size)
    updates = map(stream.push, iter(tracks))
    seen = until(updates, lambda update: update.started)
    camera.stalled = True
    seen += until(updates, lambda update: not update.people)
    assert sum(len(u.started) for u in seen) == sum(len(u.ended) for u in seen)
    assert not stream.close().ended


def test_a_slow_consumer_gets_the_newest_frame_and_the_rest_are_counted(camera):
    tracks = read_drawn(camera.url)
    frames = iter(tracks)
    until(frames, lambda frame: frame.person_ids)
    before, dropped = tracks.status.time, tracks.status.dropped
    until((time.sleep(0.05) for _ in count()), lambda _: tracks.status.dropped >= dropped + 10)
    assert next(frames).time > before + 0.8
    assert tracks.status.slowdown > 1
    with pytest.raises(TypeError, match="is live"):
        len(tracks)


def test_a_rare_key_frame_is_waited_for_once_and_aloud(camera, caplog, monkeypatch):
    monkeypatch.setattr(decoding, "KEY_FRAME_SECONDS", 0.2)
    camera.sends_key_frames, sent = False, camera.sent
    until((time.sleep(0.02) for _ in count()), lambda _: camera.sent > sent + 5)
    with ThreadPoolExecutor() as pool:
        opening = pool.submit(read_drawn, camera.url)
        until((time.sleep(0.02) for _ in count()), lambda _: "key frame" in caplog.text)
        camera.sends_key_frames = True
        tracks = opening.result(30)
    camera.sends_key_frames = False
    until(iter(tracks), lambda frame: frame.person_ids)


def test_mjpeg_over_http_is_timed_by_its_arrival(caplog, recwarn):
    """FFmpeg stamps it at 25 frames a second, whatever its rate."""

    class Mjpeg(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\n")
            self.wfile.write(b"Content-Type: multipart/x-mixed-replace;boundary=b\r\n\r\n")
            with suppress(OSError):
                for x in count(0, 4):
                    Image.fromarray(scene([x % 200])).save(jpeg := io.BytesIO(), "jpeg")
                    head = f"--b\r\nContent-Type: image/jpeg\r\nContent-Length: {jpeg.tell()}"
                    self.wfile.write(f"{head}\r\n\r\n".encode() + jpeg.getvalue() + b"\r\n")
                    time.sleep(0.12)

    with ThreadingHTTPServer(("127.0.0.1", 0), Mjpeg) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        tracks = read_drawn(f"http://127.0.0.1:{server.server_port}/video")
        frames = iter(tracks)
        until(frames, lambda frame: frame.person_ids)
        places = [f.keypoints[0, 0, 0] for f in islice(frames, 8) if f.person_ids]
        tracks.close()
    assert np.median(np.diff(places)) == pytest.approx(4, abs=1)
    assert "rtsp_flags" not in f"{caplog.text} {[str(each.message) for each in recwarn]}"


def test_a_refused_password_is_in_no_part_of_the_error(camera):
    with pytest.raises(InputError, match=r"rtsp://\*\*\*@127.0.0.1.*401") as caught:
        read_drawn(camera.url.replace(PASSWORD, f"{PASSWORD}x"))
    assert caught.value.__context__ is None
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))


def test_a_server_that_never_answers_is_given_up_on():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"rtsp://127.0.0.1:{silent.getsockname()[1]}/door"
        with pytest.raises(InputError, match=r"no answer in 0\.3 s"):
            read_drawn(url, timeout=0.3)


def test_the_clock_keeps_the_cameras_spacing_and_survives_stamps_that_jump():
    clock = LiveClock()
    arrivals = {50.0: 100.0, 50.1: 100.17, 50.2: 100.21, 0.0: 100.3, 0.1: 100.45, 999.0: 100.5}
    times = [clock.time_of(stamp, arrival) for stamp, arrival in arrivals.items()]
    assert times == pytest.approx([100, 100.1, 100.2, 100.3, 100.4, 100.5])
