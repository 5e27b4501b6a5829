"""A person outlives their id."""

import numpy as np
import pytest
from msgspec.structs import replace
from tests.runtime.playback import SIZE, ended, keep, moved, of, play, recognize

import geovis_edge as gv


@pytest.fixture(scope="module")
def alone(frames):
    return [keep(frame, slice(1)) for frame in frames]


def still(frames, start, end, **shifts):
    """The first pose under each of some ids, shifted to the right by so many pixels."""
    pose = frames[0].keypoints[0]
    poses = np.array([np.add(pose, (shift, 0, 0)) for shift in shifts.values()]).reshape(-1, 17, 3)
    return [
        gv.Frame(n / 10, poses, list(shifts)) for n in range(round(10 * start), round(10 * end))
    ]


def identities(recognizer, frames):
    timeline = recognize(recognizer, frames)
    assert ended(play(recognizer.stream("coco17", SIZE), frames)) == timeline
    return {(s.id, s.first_id) for s in timeline if s.entity == "person"}


def test_a_new_id_in_the_same_place_goes_on_with_the_same_state(recognizer, alone):
    renamed = [replace(f, person_ids=[1 + n // 120]) for n, f in enumerate(alone)]
    assert identities(recognizer, renamed) == {(1, None), (2, 1), (3, 1)}
    plain, changed = (play(recognizer.stream("coco17", SIZE), f)[:-1] for f in (alone, renamed))
    assert [list(u.people) for u in changed] == [f.person_ids for f in renamed]
    for n in range(150, 240):
        assert changed[n].people[2] == plain[n].people[1]
    timeline = ended(changed)
    assert of(timeline, "person", 1)[-1].end == alone[119].time
    assert of(timeline, "person", 2)[0].start == alone[120].time


@pytest.mark.parametrize(("gap", "first_id"), [(2, "a"), (9, "a"), (11, None)])
def test_someone_who_stood_still_is_remembered_for_ten_seconds(recognizer, frames, gap, first_id):
    shown = [
        *still(frames, 0, 4, a=0),
        *still(frames, 4, 4 + gap),
        *still(frames, 4 + gap, 20, b=9),
    ]
    assert identities(recognizer, shown) == {("a", None), ("b", first_id)}


@pytest.mark.parametrize("change", [{"shift": (400, 0)}, {"scale": 0.5, "shift": (240, 260)}])
def test_another_place_or_size_is_another_person(recognizer, frames, change):
    other = [moved(replace(f, boxes=np.empty((0, 4))), **change) for f in still(frames, 4, 8, b=0)]
    assert identities(recognizer, still(frames, 0, 4, a=0) + other) == {("a", None), ("b", None)}


@pytest.mark.parametrize(
    ("before", "after"), [({"a": 0, "b": 80}, {"c": 40}), ({"a": 40}, {"b": 0, "c": 80})]
)
def test_where_two_could_be_meant_neither_is(recognizer, frames, before, after):
    shown = still(frames, 0, 4, **before) + still(frames, 4, 8, **after)
    assert identities(recognizer, shown) == {(id, None) for id in "abc"}


@pytest.mark.parametrize(("both", "first_id"), [(0.5, "a"), (2, None)])
def test_a_tracker_may_show_both_ids_for_half_a_second(recognizer, frames, both, first_id):
    shown = still(frames, 0, 4, a=0) + still(frames, 4, 4 + both, a=0, b=5)
    shown += still(frames, 4 + both, 9, b=5)
    assert identities(recognizer, shown) == {("a", None), ("b", first_id)}


@pytest.mark.parametrize(("place", "first_id"), [(0, None), (700, "a")])
def test_a_walker_is_looked_for_further_along(recognizer, frames, place, first_id):
    walk = [still(frames, n / 10, (n + 1) / 10, a=40 * (n - 29))[0] for n in range(30)]
    shown = walk + still(frames, 5, 8, b=place)
    assert identities(recognizer, shown) == {("a", None), ("b", first_id)}


def test_a_new_id_may_lie_where_the_old_one_stood(recognizer, frames):
    pose = frames[0].keypoints[:1].copy()
    feet = pose[0, 15, :2].copy()
    pose[..., :2] = feet + (pose[..., :2] - feet) @ [[0, 1], [-1, 0]]
    lying = [gv.Frame(n / 10, pose, ["b"]) for n in range(45, 80)]
    assert ("b", "a") in identities(recognizer, still(frames, 0, 4, a=0) + lying)


def test_an_id_that_returns_as_someone_else_is_theirs_alone(recognizer, frames):
    shown = still(frames, 0, 3, a=0) + still(frames, 3, 6, b=0) + still(frames, 6, 9, b=0, a=900)
    assert identities(recognizer, shown) == {("a", None), ("b", "a"), ("b", None)}
    assert all(s.first_id is None for s in recognize(recognizer, shown) if s.end > 6)
