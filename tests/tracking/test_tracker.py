import numpy as np
import pytest

from geovis_edge.errors import InputError
from geovis_edge.tracking.tracker import Tracker, track_skeletons


def box(x, y=0.0, size=40.0):
    return [x, y, x + size, y + size]


@pytest.mark.parametrize("fps", [5, 15, 60])
def test_two_boxes_that_cross_keep_their_ids_in_any_order(fps):
    tracker, random = Tracker(), np.random.default_rng(0)
    seen = set()
    for time in np.arange(0, 4, 1 / fps):
        boxes = np.array([box(80 * time), box(320 - 80 * time, 6)])
        order = random.permutation(2)
        seen |= set(zip(order, tracker.update(time, boxes[order]), strict=True))
    assert len(seen) == 2


def test_a_weak_box_continues_a_track_but_starts_none():
    tracker = Tracker()
    assert tracker.update(0, [box(0), box(200)], [0.9, 0.2]) == [1, None]
    assert tracker.update(0.1, [box(2), box(200)], [0.2, 0.2]) == [1, None]


def test_a_track_survives_a_gap_only_up_to_keep():
    tracker = Tracker(keep=2)
    assert [tracker.update(time, [box(0)]) for time in (0, 1.9, 4)] == [[1], [1], [2]]
    assert tracker.update(5, []) == []


def test_a_misnamed_box_keeps_its_id_and_its_usual_name():
    tracker = Tracker()
    names = ["cup", "cup", "cell phone"]
    assert [tracker.update(i, [box(i)], names=[n]) for i, n in enumerate(names)] == [[1]] * 3
    assert tracker.name_of(1) == "cup"


def test_a_box_that_outruns_its_overlap_is_followed_but_a_far_one_is_new():
    tracker = Tracker()
    assert [tracker.update(i / 5, [box(x)]) for i, x in enumerate([0, 36, 400])] == [[1], [1], [2]]


def test_missing_joints_do_not_move_a_skeleton():
    people = np.array([[[x, y, 0.9] for y in (300, 350, 400, 450)] for x in (100, 500)])
    tracker = Tracker()
    assert track_skeletons(tracker, 0, people) == [1, 2]
    people[0, 0], people[1, 0] = (900, 900, 0.1), (0, 0, 1)
    nobody = np.full((1, 4, 3), np.nan)
    assert track_skeletons(tracker, 0.1, np.vstack([people[::-1], nobody])) == [2, 1, None]


def test_a_wrong_shape_is_named():
    with pytest.raises(InputError, match=r"\(1, 5\)"):
        Tracker().update(0, [[0, 0, 1, 1, 0.9]])


def test_a_head_that_grows_into_a_body_is_one_person():
    tracker = Tracker()
    assert tracker.update(0, [[100, 440, 140, 480]]) == tracker.update(1, [[80, 180, 190, 480]])
