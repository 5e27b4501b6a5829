from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from geovis_edge.video import is_video
from geovis_edge.video.source import Source


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://admin:hunter2@camera/live",
        "rtsp://admin:a@b/hunter2#?@camera:554/live",
        "rtsp://camera/user=admin_password=hunter2_channel=1",
        "https://camera/video?signature=hunter2",
        "admin:hunter2@camera/live",
        Path("rtsp://admin:hunter2@camera/live"),
    ],
)
def test_a_name_shows_the_host_but_no_secret(url):
    source = Source.of(url)
    assert "hunter2" not in repr(source)
    assert "camera" in source.name
    assert "hunter2" in source.address


@pytest.mark.parametrize("password", ["a#b", "12#4", "a/b", "a?b", "a@b", "a@b#c", "10% é", "a:b"])
def test_a_password_may_hold_any_character(password):
    parts = urlsplit(Source.of(f"rtsp://admin:{password}@camera:554/live?to=a@b.org").address)
    assert (unquote(parts.password), parts.hostname) == (password, "camera")
    assert (parts.path, parts.query) == ("/live", "to=a@b.org")


@pytest.mark.parametrize("url", ["rtsp://a:b%23c@[::1]:554/x", "http://camera:80/live?to=a@b.org"])
def test_a_well_formed_address_is_left_alone(url):
    assert Source.of(url).address == url


@pytest.mark.parametrize("name", ["me@home/12:30.mp4", "/clips/key=3/what?.mp4"])
def test_a_file_keeps_its_name(name):
    assert Source.of(name).name == name


def test_video_is_told_from_tracks_by_name():
    assert all(
        map(
            is_video,
            ["a.MP4", Path("b.gif"), 0, "1", "a.264", "a.265", "/dev/video2", "rtsp://camera"],
        )
    )
    assert not any(map(is_video, ["a.jsonl", "mp4", "gt.txt"]))
