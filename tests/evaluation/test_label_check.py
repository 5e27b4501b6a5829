"""The label check, on answers whose differences are counted by hand."""

import math

import pytest
from tests.evaluation.clips import Parrot, make_clip, spell

import geovis_edge as gv
from geovis_edge.evaluation import check_labels

TRUTH = spell("a" * 20 + "b" * 20)


def check(reference, candidate, labels=TRUTH):
    return check_labels(Parrot(reference), Parrot(candidate), [make_clip(labels, seconds=40)])


def moved(frames):
    boundary = 20 + frames / 10
    return [gv.Segment("person", 1, 0, boundary, "a"), gv.Segment("person", 1, boundary, 40, "b")]


@pytest.mark.parametrize(("frames", "passed"), [(0, True), (2, True), (3, False)])
def test_one_frame_in_200_may_differ(frames, passed):
    result = check(TRUTH, moved(frames))
    assert (result.frames, result.f1_change, result.passed) == (400, 0, passed)
    assert result.agreement == pytest.approx(100 - frames / 4)


@pytest.mark.parametrize("sign", [-1, 1])
def test_a_change_of_f1_fails_either_way(sign):
    flicker = [*TRUTH, gv.Segment("person", 1, 0.05, 0.15, "b")]
    result = check(*[TRUTH, flicker][::-sign])
    assert result.agreement == 99.75
    assert result.f1_change == pytest.approx(sign * 100 / 3)
    assert not result.passed


def test_a_missing_label_differs_and_the_worse_kind_counts():
    cup = spell("cccc", "object", "cup")
    assert check(TRUTH + cup, TRUTH + cup[:3]).agreement == 75


def test_clips_without_labels_cannot_pass():
    result = check(TRUTH, TRUTH, labels=[])
    assert math.isnan(result.f1_change)
    assert not result.passed


def test_no_answer_at_all_is_refused():
    with pytest.raises(gv.InputError, match="labels someone"):
        check([], [])
