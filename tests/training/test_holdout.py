from dataclasses import replace

import pytest
from msgspec import structs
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


@pytest.mark.parametrize("late_rows", [[19], [3, 17, 18]])
def test_a_label_whose_rows_come_late_keeps_them(late_rows):
    whole = clip(0, poses("rest", "up"), segments=20)
    rows = [
        structs.replace(s, label="wave") if n in late_rows else s
        for n, s in enumerate(whole.labels)
    ]
    late = replace(whole, labels=gv.Timeline(rows))
    assert len(hold_out([whole], None)[1]) == 1
    assert hold_out([late], None) == ([late], [])
    if late_rows == [19]:
        with pytest.raises(gv.InputError, match='holds out every row of "wave"'):
            hold_out([late], 0.2)
