import subprocess
import sys

import numpy as np
import pytest
from tests.video.scenes import ColourDetector, between, read_drawn, scene, write_video

from geovis_edge.errors import InputError
from geovis_edge.video import read_video


@pytest.fixture
def walk(tmp_path):
    return write_video(tmp_path / "a.mp4", [scene([20 + 4 * i], [(250, 20)]) for i in range(20)])


def test_a_file_is_analysed_once_for_any_number_of_passes(walk):
    detector = ColourDetector()
    tracks = read_drawn(walk, detector=detector)
    next(iter(tracks))
    first, runs = [frame.keypoints.tolist() for frame in tracks], detector.runs
    assert [(a.keypoints.tolist(), b.time) for a, b in zip(tracks, tracks, strict=True)] == [
        (keypoints, index / 10) for index, keypoints in enumerate(first)
    ]
    assert detector.runs == runs
    assert tracks.status.summary() == "Found 1 person and 1 object in 20 frames."
    assert tracks.status.picture.getpixel((130, 100)) == pytest.approx((255, 0, 0), abs=9)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"rate": 0}, "rate must be"), ({"objects": ["mug"]}, 'unknown object "mug".* cup,')],
)
def test_bad_settings_are_named(walk, options, message):
    with pytest.raises(InputError, match=message):
        read_video(walk, **options)


def test_the_base_install_names_the_extra():
    code = "import sys; sys.modules['av'] = None; import geovis_edge.video as v; v.read_video('a')"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install "geovis-edge[video]"' in result.stderr


def test_the_default_networks_follow_a_visitor_to_the_table(shared_data, tmp_path):
    clip = between(tmp_path, shared_data / "video" / "one-by-one-person-detection.mp4", 23, 26)
    tracks = read_video(clip, objects=False, appearance="mobilenet", threads=1)
    *_, last = tracks
    assert tracks.status.people == 1
    shoulders, ankles = last.keypoints[0, 5:7, :2], last.keypoints[0, 15:17, :2]
    # Read off the picture: he stands at the table, with his back to the camera.
    np.testing.assert_allclose(shoulders, [[425, 105], [505, 105]], atol=25)
    np.testing.assert_allclose(ankles.mean(0), [455, 350], atol=30)
    assert last.person_appearance.shape == (1, 576)


def test_the_default_networks_see_bottles_but_no_person_in_lone_hands(shared_data, tmp_path):
    clip = between(tmp_path, shared_data / "video" / "bottle-detection.mp4", 15.8, 17.4)
    tracks = read_video(clip, threads=1)
    assert {tuple(frame.object_names) for frame in tracks} == {("bottle",) * 3}
    assert tracks.status.people == 0
    assert "head and shoulders" in tracks.status.summary()
