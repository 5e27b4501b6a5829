import socket
import time
import traceback
from itertools import count

import numpy as np
import pytest
from tests.video.rtsp import MEDIAMTX, PASSWORD, LoopbackCamera
from tests.video.scenes import read_drawn

from geovis_edge.errors import InputError
from geovis_edge.runtime.recognizer import Recognizer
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
    seen += until(frames, lambda _: not tracks.status.online)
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
    with pytest.raises(TypeError, match="is live"):
        len(tracks)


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
