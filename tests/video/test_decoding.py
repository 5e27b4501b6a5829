import wave
from fractions import Fraction
from types import SimpleNamespace

import av
import numpy as np
import pytest
from tests.video.scenes import SIZE, read_drawn, scene, write_video

from geovis_edge.errors import InputError
from geovis_edge.video.decoding import Connection
from geovis_edge.video.source import Source


def times_of(path, **options):
    return [frame.time for frame in read_drawn(path, **options)]


@pytest.mark.parametrize(
    ("name", "codec"),
    [("12:30 é.mp4", "h264"), ("a.mkv", "h264"), ("a.ts", "h264"), ("a.gif", "gif")],
)
def test_uneven_times_are_kept_and_start_at_zero(tmp_path, name, codec):
    times = np.array([0, 0.1, 0.4, 0.5, 2.5, 2.7])
    path = write_video(tmp_path / name, [scene([20 * i]) for i in range(6)], times + 5, codec)
    assert times_of(path) == pytest.approx(times, abs=1e-3)


@pytest.mark.parametrize("fps", [12, 25, 60])
def test_a_faster_video_is_analysed_at_the_rate_asked_for(tmp_path, fps):
    path = write_video(tmp_path / "a.mp4", [scene()] * 3 * fps, np.arange(3 * fps) / fps)
    assert times_of(path, rate=5) == pytest.approx(np.arange(15) / 5, abs=0.51 / fps)


@pytest.mark.parametrize("name", ["a.avi", "a.264", "a.mp4"])
def test_reordered_frames_all_come_in_their_order(tmp_path, name):
    path = write_video(tmp_path / name, [scene([4 * i]) for i in range(20)], b_frames=3)
    frames = list(read_drawn(path))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(20) / 10)
    assert np.diff([frame.keypoints[0, 0, 0] for frame in frames[1:]]) == pytest.approx(4, abs=2)


def test_frames_that_will_not_be_analysed_are_not_decoded(tmp_path, monkeypatch):
    pictures, decoded = [scene([i]) for i in range(100)], []
    path = write_video(tmp_path / "a.mp4", pictures, np.arange(100) / 25, b_frames=3)
    decode = Connection._decode
    monkeypatch.setattr(
        Connection, "_decode", lambda c: (decoded.append(f) or f for f in decode(c))
    )
    assert times_of(path, rate=5) == pytest.approx(np.arange(20) / 5)
    assert len(decoded) < 75


@pytest.mark.parametrize("error", [18000, -900])
@pytest.mark.parametrize("wrong", [[7], [7, 8, 9]])
def test_stray_stamps_are_passed_over(tmp_path, error, wrong):
    whole = write_video(tmp_path / "a.ts", [scene()] * 20, 1000 + np.arange(20) / 10).read_bytes()
    # A packet's header holds its stamp's upper bits in the 10th to 12th bytes.
    parts = whole.split(b"\0\0\1\xe0")
    for index in wrong:
        part = bytearray(parts[index])
        part[6:8] = (
            int.from_bytes(part[6:8], "big") + 2 * round(error * 90000 / 2**15) & 0xFFFF
        ).to_bytes(2, "big")
        parts[index] = part
    (tmp_path / "b.ts").write_bytes(b"\0\0\1\xe0".join(parts))
    assert times_of(tmp_path / "b.ts") == pytest.approx(np.arange(20) / 10)


def test_a_source_that_has_no_frame_ready_is_asked_again(tmp_path):
    """As a webcam on macOS does."""
    with Connection(Source.of(write_video(tmp_path / "a.mp4", [scene()] * 5)), 1) as video:
        container, packets = video._container, video._container.demux()

        def demux():
            if packet := next(packets, None):
                yield packet
                raise av.BlockingIOError(35, "Resource temporarily unavailable")

        video._container = SimpleNamespace(demux=demux, close=container.close)
        assert len(list(video)) == 5


@pytest.mark.parametrize("rotate", [90, 180, 270])
def test_a_camera_on_its_side_is_turned_clockwise(tmp_path, rotate):
    stored = np.ascontiguousarray(np.rot90(scene(cups=[(40, 20)]), rotate // 90))
    tracks = read_drawn(write_video(tmp_path / "a.mp4", [stored] * 2), rotate=rotate)
    assert tracks.size == SIZE
    assert next(iter(tracks)).boxes[0] == pytest.approx([40, 20, 64, 44], abs=2)


def test_recordings_joined_end_to_end_keep_rising(tmp_path):
    part = write_video(tmp_path / "part.ts", [scene()] * 20).read_bytes()
    (tmp_path / "both.ts").write_bytes(part + part)
    assert times_of(tmp_path / "both.ts") == pytest.approx(np.arange(40) / 10)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_phone_video_is_turned_upright(tmp_path, turns):
    stored = np.ascontiguousarray(np.rot90(scene(cups=[(40, 20)]), -turns))
    tracks = read_drawn(write_video(tmp_path / "a.mp4", [stored] * 2, rotation=90 * turns))
    assert tracks.size == SIZE
    assert next(iter(tracks)).boxes[0] == pytest.approx([40, 20, 64, 44], abs=2)


def test_wide_pixels_are_made_square(tmp_path):
    stored = np.ascontiguousarray(scene(cups=[(40, 20)])[:, ::2])
    tracks = read_drawn(write_video(tmp_path / "a.mp4", [stored] * 2, aspect=Fraction(2)))
    assert tracks.size == SIZE
    assert next(iter(tracks)).boxes[0] == pytest.approx([40, 20, 64, 44], abs=2)


def test_tags_in_an_old_code_page_do_no_harm(tmp_path):
    path = write_video(tmp_path / "a.mkv", [scene()] * 3)
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", "Café".encode("cp1252")))
    assert times_of(path) == pytest.approx([0, 0.1, 0.2])


def test_an_unknown_codec_is_refused(tmp_path):
    path = write_video(tmp_path / "a.mkv", [scene()] * 3)
    path.write_bytes(path.read_bytes().replace(b"V_MPEG4/ISO/AVC", b"V_MPEG4/ISO/XYZ"))
    with pytest.raises(InputError, match="no decoder for its codec"):
        read_drawn(path)


@pytest.mark.parametrize(("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {})])
def test_a_cut_off_file_gives_its_frames_and_then_an_error(tmp_path, name, options):
    path = write_video(tmp_path / name, [scene([4 * i]) for i in range(60)], **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    frames = []
    with pytest.raises(InputError, match=r"is cut off at \d.\d s: it should last 6.0 s"):
        frames.extend(iter(read_drawn(path)))
    assert 10 < len(frames) < 50
    lenient = read_drawn(path, strict=False)
    assert len(lenient) == len(frames)
    assert "cut off" in str(lenient.status.error)


def test_a_cut_off_gif_is_noticed(tmp_path):
    path = write_video(tmp_path / "a.gif", [scene([9 * i]) for i in range(20)], codec="gif")
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(InputError, match="is cut off"):
        times_of(path)


def test_files_without_pictures_say_what_they_are(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("not a video")
    whole = write_video(tmp_path / "whole.mp4", [scene([i]) for i in range(20)]).read_bytes()
    (tmp_path / "half.mp4").write_bytes(whole[: len(whole) // 2])
    with wave.open(str(tmp_path / "sound.mp4"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000))
    reasons = {
        "absent": "there is no file",
        "empty": "is empty",
        "text": "not a video",
        "half": "cut off before its index",
        "sound": "sound but no video",
    }
    for name, reason in reasons.items():
        with pytest.raises(InputError, match=reason):
            read_drawn(tmp_path / f"{name}.mp4")
