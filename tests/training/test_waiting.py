from dataclasses import replace

import numpy as np
from tests.training.made import JOINTS, QUICK, clip, poses

import geovis_edge as gv
from geovis_edge.runtime.card import Features
from geovis_edge.training.takes import Classes, takes_of
from geovis_edge.training.waiting import with_waiting

FEATURES, CLASSES = Features(tuple(JOINTS), 10, 2, 4, 4), Classes(("left", "right", "up"), ())
WITH_WAITING = {"": ("rest", None), **poses(*CLASSES.people)}


def waiting_and_truth(whole, rows):
    partly = replace(whole, labels=gv.Timeline(rows))
    marked = with_waiting([*takes_of(partly, FEATURES, CLASSES)], FEATURES, 3)
    return marked and marked[0].people.labels == 3, next(
        takes_of(whole, FEATURES, CLASSES)
    ).people.labels


def test_pauses_are_waiting_but_the_unlabelled_rest_of_a_recording_is_not():
    whole = clip(0, WITH_WAITING, segments=55)
    rows = list(whole.labels)[:20]
    waiting, truth = waiting_and_truth(whole, rows)
    end = round(rows[-1].end * 10)
    assert np.mean(waiting[:end] == (truth[:end] < 0)) > 0.98
    assert not waiting[end:].any()


def test_skipped_rows_are_not_taken_for_waiting():
    whole = clip(0, poses(*CLASSES.people), segments=55)
    assert waiting_and_truth(whole, list(whole.labels)[::2])[0] is None


def test_all_that_is_not_a_lone_label_is_waiting():
    whole, alone = clip(0, WITH_WAITING), Classes(("up",), ())
    (take,) = takes_of(whole, FEATURES, alone)
    (marked,) = with_waiting([take], FEATURES, 1)
    assert (marked.people.labels == (take.people.labels < 0)).all()


def test_waiting_gets_no_label_by_default():
    trained = gv.train(gv.Dataset([clip(0, WITH_WAITING, segments=20)]), settings=QUICK)
    recognizer, unseen = trained.recognizer(), clip(9, WITH_WAITING, segments=30)
    assert recognizer.card.person_labels == CLASSES.people
    assert {rule.name for rule in recognizer.card.rules} == set(CLASSES.people)
    people = gv.evaluate(gv.Dataset([unseen]), recognizer).people
    assert people.strict_f1 > 85
    assert people.segment_ratio < 1.2
