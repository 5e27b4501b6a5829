from dataclasses import replace

import pytest
from tests.training.made import clip, poses

import geovis_edge as gv
from geovis_edge.training.holdout import hold_out


@pytest.mark.parametrize("share", [0.01, 0.2, 0.5, 0.9])
def test_each_frame_of_a_file_falls_on_the_side_of_its_label(tmp_path, share):
    whole = clip(0, poses("rest", "up"), segments=100)
    gv.write_tracks(whole.tracks, tmp_path / "clip.jsonl")
    (first,), (last,) = hold_out(
        [replace(whole, tracks=gv.read_tracks(tmp_path / "clip.jsonl"))], share
    )
    times, cut = [frame.time for frame in whole.tracks], last.labels[0].start
    assert len(last.labels) == 100 * share
    assert [frame.time for frame in first.tracks] == [time for time in times if time < cut]
    assert [frame.time for frame in last.tracks] == [time for time in times if time >= cut]
