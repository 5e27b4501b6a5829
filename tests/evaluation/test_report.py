import json
import math
from dataclasses import replace

import msgspec
import pytest
from tests.evaluation.clips import make_clip, spell

from geovis_edge.data.frame import Frame
from geovis_edge.data.timeline import Segment, Timeline
from geovis_edge.data.tracks import Tracks
from geovis_edge.evaluation.report import score_clips


def score(truth, predicted, **clip):
    return score_clips([make_clip(truth, **clip)], lambda _: Timeline(predicted))


@pytest.mark.parametrize("origin", [0, 1.8e9])
def test_every_figure_of_a_worked_example(origin):
    truth, guess = spell("aaaabbbb.c", origin=origin), spell("aaababbbc.", origin=origin)
    people = score(truth, guess, origin=origin).people
    assert people.frames == 90
    assert people.f1 == pytest.approx({10: 400 / 7, 25: 400 / 7, 50: 400 / 7})
    assert people.edit == pytest.approx(50)
    assert [people.frame_accuracy, people.segment_accuracy] == pytest.approx([600 / 9] * 2)
    assert people.confusion.labels == ["a", "b", "c"]
    assert people.confusion.frames == [[30, 10, 0, 0], [10, 30, 0, 0], [0, 0, 0, 10]]
    assert people.count_error == 1
    assert people.duration_error == pytest.approx(1 / 3, abs=1e-4)
    a, c = people.classes["a"], people.classes["c"]
    assert (a.true_count, a.predicted_count, a.precision, a.recall) == (1, 2, 75, 75)
    assert a.f1[50] == pytest.approx(200 / 3)
    assert (c.f1[10], c.recall, c.true_seconds) == (0, 0, pytest.approx(1, abs=1e-4))
    assert math.isnan(people.clip_accuracy)


def test_f1_is_a_mean_over_sequences_and_ids_compare_by_text():
    truth = spell("abababab", id=1) + spell("a", id=2) + spell("x", "object", 1)
    report = score(truth, spell("abababab", id="1") + spell("a", id=3))
    assert (report.people.f1[50], report.people.sequences) == (50, 2)
    assert (report.objects.f1[50], report.objects.sequences) == (0, 1)


def test_targets_count_only_where_the_label_has_one():
    truth = spell("aaaa", target=7) + spell("....bbbb")
    guess = spell("aab", target="7") + spell("...abbbb", target="cup")
    assert score(truth, guess).people.target_accuracy == 75


def test_a_clip_takes_its_people_s_commonest_label_and_confidence_settles_a_tie():
    truth = spell("aaaa", id=1) + spell("aaaa", id=2)

    def accuracy(second, confidence):
        guess = spell("aaaa", confidence=0.5) + spell(second, id=2, confidence=confidence)
        return score(truth, guess).people.clip_accuracy

    assert accuracy("bbba", 1.0) == 100
    assert [accuracy("bbbb", confidence) for confidence in (0.4, 0.5, 0.6)] == [100, 0, 0]


def test_groups_weigh_the_same_in_their_mean():
    clips = [make_clip(spell(label), group=group) for label, group in ("a1", "a1", "a1", "b2")]
    report = score_clips(clips, lambda _: Timeline(spell("a")))
    assert report.people.f1[50] == 75
    assert {name: g.people.f1[50] for name, g in report.groups.items()} == {"1": 100, "2": 0}
    spread = report.people_over_groups["f1@50"]
    assert (spread.mean, spread.deviation) == (50, pytest.approx(50 * math.sqrt(2)))


def test_what_cannot_be_scored_is_null_in_json():
    report = json.loads(msgspec.json.encode(score(spell("a"), spell("a"))))
    assert report["people"]["f1"] == {"10": 100, "25": 100, "50": 100}
    assert report["people"]["target_accuracy"] is None
    assert report["objects"]["f1"]["50"] is None


def test_labels_on_another_clock_are_reported():
    report = score([Segment("person", 1, 0, 5, "a")], [], origin=1.8e9, name="day1")
    assert report.people.sequences == 0
    assert "day1" in report.notes[0]


def test_a_label_whose_id_got_no_prediction_is_reported():
    assert score(spell("aa"), spell("b")).notes == []
    assert "person 2 in day1" in score(spell("a", id=2), spell("a"), name="day1").notes[0]


def test_a_pause_in_the_recording_is_not_time_spent():
    clip = make_clip([Segment("person", 1, 0, 1001, "a")])
    frames = [Frame(start + i / 10) for start in (0, 1000) for i in range(10)]
    paused = replace(clip, tracks=Tracks.from_frames(frames, "coco17", (640, 480)))
    report = score_clips([paused], lambda clip: clip.labels)
    assert report.people.classes["a"].true_seconds == pytest.approx(2)


def test_predictions_in_unlabelled_time_are_counted_beside_the_papers_measure():
    truth = spell("..aa..bb..")
    quiet, noisy = (score(truth, spell(guess)).people for guess in ("..aa..bb..", "bbaaccbbaa"))
    assert quiet.f1[50] == noisy.f1[50] == 100
    assert (quiet.strict_f1, quiet.segment_ratio, quiet.stray_seconds) == (100, 1, 0)
    assert (noisy.strict_f1, noisy.segment_ratio) == pytest.approx((200 * 2 / 7, 2.5))
    assert noisy.stray_seconds == pytest.approx(6)
