"""Frames that are each well formed, and yet give no labels or wrong ones."""

import numpy as np
import pytest
from msgspec.structs import replace
from tests.runtime.playback import SIZE, agreement, keep, play, recognize

import geovis_edge as gv
from geovis_edge.simulation.lobby import simulate_crowd


def with_third(frame, values):
    keypoints = frame.keypoints.copy()
    keypoints[..., 2] = values
    return replace(frame, keypoints=keypoints)


def turned(frame, quarters):
    """As a camera sees it whose picture needs so many turns clockwise."""
    keypoints, corners = frame.keypoints.copy(), frame.boxes.reshape(-1, 2, 2).copy()
    for points in (keypoints, corners):
        for width in (SIZE * 2)[:quarters]:
            points[..., 0], points[..., 1] = points[..., 1].copy(), width - points[..., 0]
    return replace(frame, keypoints=keypoints, boxes=np.sort(corners, 1).reshape(-1, 4))


CAUSES = {
    "no track ids": lambda n, f: replace(f, person_ids=[None] * 3),
    "new ids in every frame": lambda n, f: replace(f, person_ids=[3 * n, 3 * n + 1, 3 * n + 2]),
    "confidence under 0.3": lambda n, f: with_third(f, 0.25),
    "often negative.*Is it z": lambda n, f: with_third(f, np.linspace(-0.9, 0.9, 17)),
    "in milliseconds": lambda n, f: replace(f, time=round(1000 * f.time)),
    "divide frame numbers": lambda n, f: replace(f, time=n),
}


@pytest.mark.parametrize("cause", CAUSES)
def test_a_recording_is_refused_and_a_stream_warns(recognizer, stream, frames, cause):
    spoiled = [CAUSES[cause](n, frame) for n, frame in enumerate(frames)]
    with pytest.raises(gv.InputError, match=cause):
        recognize(recognizer, spoiled)
    with pytest.warns(UserWarning, match=cause) as said:
        play(stream, spoiled)
    assert str(said[-1].message).endswith(stream.problem)


def test_frame_numbers_are_told_from_seconds_in_spite_of_jitter(recognizer):
    tracks = simulate_crowd(3, 40, 15).clip.tracks
    numbered = (replace(frame, time=n) for n, frame in enumerate(tracks))
    with pytest.raises(gv.InputError, match="divide frame numbers"):
        recognize(recognizer, numbered, size=tracks.size)


def test_few_frames_are_named_until_there_are_more(recognizer, stream):
    frames = [
        gv.Frame(f.time, f.keypoints, f.person_ids) for f in simulate_crowd(3, 90, 10).clip.tracks
    ]
    with pytest.warns(UserWarning, match="about 1 a second"):
        assert recognize(recognizer, [replace(f, time=round(f.time)) for f in frames[::10]])
    told = [recognizer.step([stream], [frame]).problems for frame in frames[:200:5] + frames[200:]]
    first, second = (problems[0] for problems in told if problems)
    assert "about 2 a second" in first
    assert second is stream.problem is None


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_turned_camera_is_named_and_rotate_sets_it_right(recognizer, frames, quarters):
    size = SIZE[::-1] if quarters % 2 else SIZE
    tracks = gv.Tracks.from_frames([turned(f, quarters) for f in frames], "coco17", size)
    with pytest.warns(UserWarning, match=f"set rotate to {90 * quarters}"):
        recognizer.recognize(tracks)
    upright = recognizer.recognize(tracks, rotate=90 * quarters)
    assert agreement([(recognize(recognizer, frames), upright)]) > 0.99


def test_one_person_who_lies_for_long_is_no_problem(stream, frames):
    lying = turned(keep(frames[0], slice(1)), 1)
    play(stream, [replace(lying, time=n / 5) for n in range(4000)])
    assert stream.problem is None
