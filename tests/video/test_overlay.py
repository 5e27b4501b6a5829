import av
import numpy as np
import pytest
from tests.video.scenes import read_drawn, scene, write_video

from geovis_edge.data.frame import Frame
from geovis_edge.data.timeline import Segment, Timeline
from geovis_edge.data.tracks import Tracks
from geovis_edge.data.zone import Zone
from geovis_edge.errors import InputError
from geovis_edge.video.overlay import write_overlay


def decoded(path):
    with av.open(path) as container:
        return [(f.time, f.to_ndarray(format="rgb24")) for f in container.decode(video=0)]


def test_tracks_alone_are_drawn_with_a_line_to_the_target_while_it_is_one(tmp_path):
    start, joints = 1.8e9, [[[100, 100], [100, 300]]]
    frames = [Frame(start + t, joints, [7], [[np.nan] * 4], ["lost"]) for t in (0, 0.1, 0.7)]
    tracks = Tracks.from_frames(frames, ["left_shoulder", "left_wrist"], (1001, 600))
    timeline = Timeline([Segment("person", 7, start + 0.1, start + 0.5, "using\n<b>", "atm")])
    write_overlay(tmp_path / "o.mp4", tracks, timeline, [Zone("atm", (0.6, 0.4, 0.8, 0.6))])
    times, pictures = zip(*decoded(tmp_path / "o.mp4"), strict=True)
    assert times == pytest.approx([0, 0.1, 0.7])
    assert [picture[300, 400].min() > 200 for picture in pictures] == [False, True, False]
    bone, zone, background = pictures[0][[200, 359, 500], [100, 700, 500]].max(1)
    assert min(bone, zone) > 170 > 60 > background


def test_every_picture_of_the_video_is_kept_under_the_drawing(tmp_path):
    video = write_video(tmp_path / "a.mp4", [scene([90])] + [scene([100])] * 29, np.arange(30) / 30)
    write_overlay(tmp_path / "o.mp4", read_drawn(video), Timeline(), video=video)
    pictures = [picture for _, picture in decoded(tmp_path / "o.mp4")]
    assert len(pictures) == 30
    assert pictures[-1][10, 10] == pytest.approx([110] * 3, abs=5)
    assert pictures[-1][130:350, 208:280, 1].max() > 200  # the skeleton, on the red bar


@pytest.mark.parametrize(("name", "message"), [("a.mp4", "is an input"), ("o.png", "ends in")])
def test_a_bad_name_is_refused_and_nothing_is_lost(tmp_path, name, message):
    video = write_video(tmp_path / "a.mp4", [scene()] * 2)
    before = video.read_bytes()
    with pytest.raises(InputError, match=message):
        write_overlay(tmp_path / name, read_drawn(video), Timeline(), video=video)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]
