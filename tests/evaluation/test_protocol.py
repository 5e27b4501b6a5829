from dataclasses import replace

import pytest
from tests.evaluation.clips import Parrot, make_clip, spell

import geovis_edge as gv
from geovis_edge.data.dataset import Dataset
from geovis_edge.errors import InputError
from geovis_edge.evaluation import evaluate, protocol, score_groups
from geovis_edge.evaluation.fingerprint import fingerprint
from geovis_edge.simulation.tabletop import simulate_tabletop


def one_clip(labels):
    return Dataset([make_clip(labels)])


@pytest.fixture
def two_groups():
    return Dataset([make_clip(spell("a"), "one", "g1"), make_clip(spell("b"), "two", "g2", x=9)])


def test_only_scores_the_groups_named(two_groups):
    report = evaluate(two_groups, Parrot(spell("a")), only=["g1"])
    assert (list(report.groups), report.people.f1[50], report.notes) == (["g1"], 100, [])


def test_training_data_is_named_first(two_groups):
    model = Parrot(spell("a"), people="a", trained_on=[fingerprint(two_groups.clips[1])])
    report = evaluate(two_groups, model)
    assert report.training_clips == ["two"]
    assert "trained on 1 of these 2 clips" in report.notes[0]


def test_a_class_that_only_the_test_set_has_is_shown_and_wrong():
    report = evaluate(one_clip(spell("aazz")), Parrot(spell("aabb")))
    assert (report.people.frame_accuracy, report.people.classes["z"].recall) == (50, 0)
    assert report.notes[0].endswith(": z.")


def test_zero_shot_scores_the_shared_classes_under_the_model_s_names():
    dataset, model = one_clip(spell("aayyzz")), Parrot(spell("aabbaa"))
    people = evaluate(dataset, model, shared_classes=True, rename={"y": "b"}).people
    assert (people.f1[50], people.frames, list(people.classes)) == (100, 40, ["a", "b"])


def test_objects_are_not_scored_for_a_model_that_labels_none():
    report = evaluate(one_clip(spell("a") + spell("x", "object")), Parrot(spell("a")))
    assert report.objects.sequences == 0
    assert "objects are not scored" in report.notes[0]


def test_given_segments_carry_no_answer():
    model = Parrot([])
    people = evaluate(one_clip(spell("aaab", target="cup")), model, given_segments=True).people
    assert [(s.start, s.label, s.target) for s in model.given] == [(i, "", None) for i in range(4)]
    assert (people.segment_accuracy, people.target_accuracy) == (75, 0)


def test_each_fold_is_scored_by_its_own_model(two_groups, monkeypatch):
    models = {"runs/g1.onnx": Parrot(spell("a")), "runs/g2.onnx": Parrot(spell("b"))}
    monkeypatch.setattr(protocol, "_load", lambda path, *_: models[path])
    assert evaluate(two_groups, "runs/{fold}.onnx").people_over_groups["f1@50"].mean == 100
    assert evaluate(two_groups, "runs/g1.onnx").people_over_groups["f1@50"].mean == 50
    del models["runs/g1.onnx"]
    assert list(evaluate(two_groups, "runs/{fold}.onnx", only=["g2"]).groups) == ["g2"]


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (spell("z"), {"shared_classes": True}, "the model has a, b, the dataset z"),
        (spell("z"), {"rename": {"q": "a"}}, "cannot rename q: the dataset has z"),
        (spell("a", origin=500), {}, "same clock"),
        (spell("a", id="Anna"), {}, "person Anna is labelled, but the tracks have 1"),
        (spell("a", id="Anna"), {"given_segments": True}, "1 of 1 person ids .* match no track"),
        ([], {}, "no frame has a label"),
    ],
)
def test_nothing_to_score_is_an_error(labels, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(one_clip(labels), Parrot([]), **options)


def test_one_person_in_five_whom_the_tracker_missed_scores_zero():
    clips = [make_clip(spell("a", id=id), f"clip{n}") for n, id in enumerate([1, 1, 1, 1, 2])]
    assert evaluate(Dataset(clips), Parrot(spell("a"))).people.f1[50] == 80
    with pytest.raises(InputError, match="1 of 4 person ids"):
        evaluate(Dataset(clips[1:]), Parrot(spell("a")))


def test_a_clip_is_read_to_its_end_only_once():
    clip, ends = simulate_tabletop(duration=60), []

    def chunks():
        yield from clip.tracks.chunks()
        ends.append(True)

    counted = replace(clip, tracks=replace(clip.tracks, chunks=chunks))
    report = evaluate(Dataset([counted]), "tabletop")
    assert len(ends) == 1
    timeline = gv.Recognizer("tabletop").recognize(clip.tracks)
    assert report.people.f1 == score_groups([("", clip, timeline)]).people.f1
