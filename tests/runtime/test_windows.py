from dataclasses import replace

import pytest

import geovis_edge as gv
from geovis_edge.simulation.lobby import lobby_demo

CLIP = lobby_demo().clip


@pytest.fixture(scope="module")
def lobby():
    return gv.Recognizer("lobby")


def tracks_of(frames):
    return gv.Tracks.from_frames(frames, CLIP.tracks.skeleton, CLIP.tracks.size)


def test_windows_within_one_action_get_its_label_and_zone(lobby):
    windows = lobby.classify_windows(CLIP.tracks, CLIP.zones)
    pairs = [
        (window, row)
        for window in windows
        for row in CLIP.labels
        if row.id == window.id and row.start <= window.start and window.start + 4 <= row.end
    ]
    assert {row.label for _, row in pairs} == {"standing", "walking", "using"}
    # One window holds only a user's pause, which looks like standing.
    assert sum((w.label, w.target) != (r.label, r.target) for w, r in pairs) <= 1 < len(pairs) / 5
    assert [w.start for w in windows if w.id == 1] == pytest.approx(range(0, 29, 4))
    assert all(0 < window.end - window.start < 4.001 for window in windows)


def test_nothing_outside_a_window_has_a_say(lobby):
    whole = lobby.classify_windows(CLIP.tracks, CLIP.zones)
    part = tracks_of(frame for frame in CLIP.tracks if 12 <= frame.time < 16)
    assert list(lobby.classify_windows(part, CLIP.zones)) == [
        w for w in whole if 12 <= w.start < 16
    ]


def test_a_recording_without_people_has_no_windows(lobby):
    assert not lobby.classify_windows(replace(CLIP.tracks, chunks=list))
    assert not lobby.classify_windows(tracks_of([gv.Frame(0.0), gv.Frame(9.0)]))


@pytest.mark.parametrize("seconds", [0, 0.1, float("nan"), "4"])
def test_a_window_shorter_than_a_step_is_refused(lobby, seconds):
    with pytest.raises(gv.InputError, match="at least one step"):
        lobby.classify_windows(CLIP.tracks, seconds=seconds)
