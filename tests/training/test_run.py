import os
import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
import torch
from msgspec import structs
from tests.training.made import QUICK, clip, dataset, poses

import geovis_edge as gv
from geovis_edge import _engine
from geovis_edge.nn.interface import Inputs, Network, Outputs
from geovis_edge.simulation.lobby import lobby_demo
from geovis_edge.simulation.tabletop import simulate_tabletop, tabletop_demo
from geovis_edge.training import attention_at, load_checkpoint, load_model

UP_OR_NOT = poses("rest", "up")


def train(data, preset=None, **changes):
    return gv.train(data, preset=preset, settings=QUICK | changes)


def accuracy(trained, classes, **options):
    unseen = dataset(classes, seeds=[8, 9], **options)
    return gv.evaluate(unseen, trained.recognizer()).people.frame_accuracy


def same_weights(first, second):
    pairs = zip(first.network.parameters(), second.network.parameters(), strict=True)
    return all(torch.equal(a, b) for a, b in pairs)


def test_appearance_and_geometry_each_tell_their_own_classes(tmp_path):
    classes = {"red": ("rest", 0), "blue": ("rest", 1), "up": ("up", 2), "left": ("left", 2)}
    gv.write_dataset(dataset(classes), tmp_path / "made")
    gv.train(tmp_path / "made", tmp_path / "m.onnx", settings=QUICK)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.onnx", "made"]
    recognizer, unseen = gv.Recognizer(tmp_path / "m.onnx"), dataset(classes, seeds=[8, 9])
    assert recognizer.backend == "cpu"
    assert gv.evaluate(unseen, recognizer).people.frame_accuracy > 90
    assert "TRAINING DATA" in gv.evaluate(tmp_path / "made", recognizer).notes[0]
    assert accuracy(train(dataset(classes), appearance=False), classes) < 88
    with pytest.raises(gv.InputError, match="needs person appearance of width 6, but got 0"):
        recognizer.recognize(clip(0, UP_OR_NOT).tracks)


def test_left_and_right_bins_are_told_apart_by_default():
    zones = [gv.Zone("Kiste A", (0.7, 0.3, 0.8, 0.4)), gv.Zone("Kiste B", (0.2, 0.3, 0.3, 0.4))]
    classes = {
        "in Kiste A": ("left", None),
        "in Kiste B": ("right", None),
        "warten": ("rest", None),
    }
    trained = train(dataset(classes, zones=zones))
    report = gv.evaluate(dataset(classes, seeds=[8], zones=zones), trained.recognizer())
    assert trained.card.features.names == ("Kiste A", "Kiste B")
    assert min(report.people.frame_accuracy, report.people.target_accuracy) > 90


def test_mirroring_keeps_a_difference_of_hands():
    classes = {"1": ("left", None), "2": ("right", None), "3": ("rest", None)}
    assert accuracy(train(dataset(classes)), classes) > 90
    assert accuracy(train(dataset(classes), mirror="yes"), classes) < 80


def test_a_skeleton_of_unknown_joints_trains():
    joints = list("abcdef")
    assert accuracy(train(dataset(UP_OR_NOT, joints=joints)), UP_OR_NOT, joints=joints) > 90


def test_unlabelled_time_can_be_a_class():
    classes = {"": ("rest", None), **poses("up", "left")}
    trained = train(dataset(classes), unlabelled="waiting")
    assert accuracy(trained, {"waiting": ("rest", None), **poses("up", "left")}) > 90


def test_one_long_recording_with_unlabelled_stretches_is_scored_on_its_end():
    trained = train(
        gv.Dataset([clip(0, {"": ("left", None), **UP_OR_NOT}, segments=150)]), epochs=10
    )
    score, strict, basis = trained.card.scores.values()
    assert basis.startswith("19 rows, of 2 of the 2 labels")
    assert float(score.split("/")[-1]) > 80
    assert float(strict) > 80


@pytest.mark.parametrize(
    ("preset", "changes"),
    [
        ("geovis-offline", {}),
        ("geovis-paper", {"batch": 4}),
        ("geovis", {"entity_graph": False, "channel_fusion": False, "keypoint_attention": False}),
    ],
)
def test_presets_and_ablations_learn_and_export(preset, changes, tmp_path):
    trained = train(dataset(UP_OR_NOT), preset, **changes)
    trained.save(tmp_path / "m.onnx")
    recognizer = gv.Recognizer(tmp_path / "m.onnx")
    assert recognizer.backend == ("onnxruntime" if preset == "geovis" else "cpu")
    for backend in {recognizer.backend, "onnxruntime"}:
        report = gv.evaluate(dataset(UP_OR_NOT, seeds=[9]), tmp_path / "m.onnx", backend=backend)
        assert report.people.frame_accuracy > 90
    given = gv.evaluate(dataset(UP_OR_NOT, seeds=[9]), recognizer, given_segments=True)
    assert given.people.segment_accuracy == 100


@pytest.mark.parametrize(
    "changes", [{"fusion_design": design} for design in "abc"] + [{"top_down": True}]
)
def test_the_papers_other_designs_train_every_weight_that_they_add(changes):
    data = gv.Dataset([simulate_tabletop(2, 2, duration=17, seed=0)])
    usual, other = (
        train(data, epochs=1, weight_decay=0, learning_rate=r, **changes) for r in (1e-9, 0.01)
    )
    assert not other.card.native
    for name, weight in other.network.named_parameters():
        if name.startswith(("fusion", "top_down", "refine")):
            assert not torch.allclose(weight, usual.network.get_parameter(name)), name


def test_the_seed_decides_the_weights():
    first, again, other = (train(dataset(UP_OR_NOT), epochs=1, seed=seed) for seed in (1, 1, 2))
    assert same_weights(first, again)
    assert not same_weights(first, other)


def training_process(folder, **changes):
    script = (
        "import geovis_edge as gv\nif __name__ == '__main__':\n"
        f"    gv.train('made', checkpoints='kept', settings={QUICK | changes})"
    )
    gv.write_dataset(dataset(UP_OR_NOT), folder / "made")
    (folder / "script.py").write_text(script)
    return subprocess.Popen([sys.executable, "script.py"], cwd=folder)


def test_a_killed_run_resumes_to_the_same_weights(tmp_path):
    process, checkpoint = training_process(tmp_path, epochs=12), tmp_path / "kept" / "last.ckpt"
    while not checkpoint.exists() and process.poll() is None:
        time.sleep(0.01)
    os.kill(process.pid, signal.SIGKILL)
    process.wait()
    assert len(load_checkpoint(checkpoint).curves["loss"]) < 12
    settings = QUICK | {"epochs": 12}
    resumed = gv.train(tmp_path / "made", checkpoints=checkpoint.parent, settings=settings)
    whole = gv.train(tmp_path / "made", settings=settings)
    assert same_weights(resumed, whole)
    assert resumed.curves == whole.curves


def test_corrected_labels_start_a_stopped_run_afresh(tmp_path, caplog):
    def run(data, **options):
        return gv.train(gv.Dataset([data]), settings=QUICK | {"epochs": 1}, **options)

    wrong = clip(0, UP_OR_NOT, segments=4)
    first, second, *rest = wrong.labels
    moved = [
        structs.replace(first, end=first.end + 0.5),
        structs.replace(second, start=first.end + 0.5),
    ]
    corrected = replace(wrong, labels=gv.Timeline([*moved, *rest]))
    run(wrong, checkpoints=tmp_path)
    assert same_weights(run(corrected, checkpoints=tmp_path), run(corrected))
    assert "starting afresh: the labels have changed" in caplog.text


def test_no_input_is_replaced_by_the_model(tmp_path):
    gv.write_dataset(dataset(UP_OR_NOT), made := tmp_path / "made")
    for name in ("clip0.csv", "clip1.jsonl", "clips.csv"):
        with pytest.raises(gv.InputError, match="is no model, so it is not replaced"):
            gv.train(made, made / name)
    with pytest.raises(gv.InputError, match="is an input"):
        gv.train(made, tmp_path / "m.onnx", start_from=made / ".." / "m.onnx")


def test_two_processes_train_together(tmp_path):
    assert training_process(tmp_path, devices=2).wait() == 0
    assert accuracy(load_checkpoint(tmp_path / "kept"), UP_OR_NOT) > 90


def test_fine_tuning_keeps_what_the_model_knew():
    clips = [simulate_tabletop(1, 2, duration=17, seed=seed) for seed in range(2)]
    tuned = gv.train(
        gv.Dataset(clips), start_from="tabletop", settings={"epochs": 1, "learning_rate": 1e-6}
    )
    parent = gv.Recognizer("tabletop").card
    assert (tuned.card.person_labels, tuned.card.rules) == (parent.person_labels, parent.rules)
    assert "research" in tuned.card.terms
    assert tuned.card.credits == parent.credits != ()
    assert gv.evaluate(gv.Dataset([tabletop_demo()]), tuned.recognizer()).people.frame_accuracy > 75
    with pytest.raises(gv.InputError, match="change the size"):
        gv.train(gv.Dataset(clips), start_from="tabletop", settings={"gru": 8})
    with pytest.raises(gv.InputError, match="keeps its rate"):
        gv.train(gv.Dataset(clips), start_from="tabletop", settings={"rate": 5})


def test_a_label_without_examples_is_not_trained_away():
    def marked(**names):
        whole = lobby_demo().clip
        rows = (structs.replace(s, label=names[s.label]) for s in whole.labels if s.label in names)
        return gv.Dataset([replace(whole, labels=gv.Timeline(rows))])

    given = {"using": "using", "walking": "walking"}
    settings, parent = {"epochs": 1, "weight_decay": 0, "optimizer": "adamw"}, load_model("lobby")
    tuned = gv.train(marked(**given), start_from="lobby", settings=settings)
    names = tuned.card.person_labels
    moved = (tuned.network.person_head.bias != parent.network.person_head.bias).view(-1, len(names))
    assert {name for name, own in zip(names, moved.T, strict=True) if own.any()} == set(given)
    assert "fall" in [rule.name for rule in tuned.card.rules]
    tuned = gv.train(marked(using="busy", walking="walking"), start_from="lobby", settings=settings)
    assert tuned.card.person_labels == ("busy", "walking")


class PoseOnly(Network):
    def __init__(self, features, decoding):
        super().__init__()
        self.slots, self.window = features.near_objects, decoding.window
        inputs = len(features.joints) * _engine.KEYPOINT_FEATURES
        self.head = torch.nn.Linear(inputs, (decoding.window + 1) * len(decoding.people.names))

    def forward(self, *tensors):
        x = Inputs(*tensors)
        people, objects = len(x.person_keypoints), len(x.object_keypoints)
        return Outputs(
            self.head(x.person_keypoints.flatten(1)),
            torch.zeros(objects, self.window + 1),
            torch.zeros(people * self.slots, self.window),
            torch.zeros(people + objects, 1),
            x.state,
        )


def test_a_module_of_ones_own_trains_and_scores_from_its_checkpoint(tmp_path):
    settings = QUICK | {"lag": 1}
    gv.train(dataset(UP_OR_NOT), network=PoseOnly, checkpoints=tmp_path, settings=settings)
    assert accuracy(load_checkpoint(tmp_path, PoseOnly), UP_OR_NOT) > 85
    with pytest.raises(gv.ModelError, match="holds another network"):
        load_checkpoint(tmp_path)


def with_strangers(count):
    known = clip(0, UP_OR_NOT)
    labels = [structs.replace(s, id="Anna") if n < count else s for n, s in enumerate(known.labels)]
    return gv.Dataset([replace(known, labels=gv.Timeline(labels))])


def test_labels_of_nobody_are_reported_and_refused_past_a_fifth(caplog):
    train(with_strangers(2), epochs=1)
    assert "2 of 12 labels match no tracked person" in caplog.text
    with pytest.raises(gv.InputError, match=r"3 of 12 labels.*person Anna"):
        train(with_strangers(3))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"settings": {"epoch": 3}}, 'unknown setting "epoch".*epochs'),
        ({"settings": {"epochs": "many"}}, "bad setting.*epochs"),
        ({"settings": {"near_people": 0}}, "near_people"),
        ({"settings": {"rest": "sleeping"}}, "the labels are: rest, up"),
        ({"preset": "huge"}, "unknown preset"),
        ({"exclude": ["nobody"]}, 'no group "nobody"'),
        ({"output": "no/such/m.onnx"}, "there is no folder"),
    ],
)
def test_mistakes_are_refused_before_training(arguments, message):
    with pytest.raises(gv.InputError, match=message):
        gv.train(dataset(UP_OR_NOT), **arguments)


def test_attention_weights_are_shares_of_the_neighbours():
    links = attention_at(load_model("tabletop"), tabletop_demo().tracks, 5.5)
    of_person = {sender: weight for kind, _, _, sender, weight in links if kind == "person"}
    assert of_person.keys() == {"cup1", "box1"}
    assert 0 < sum(of_person.values()) <= 1 + 1e-6
    assert np.isfinite([link[-1] for link in links]).all()
    with pytest.raises(gv.InputError, match="nothing in sight at 99"):
        attention_at("tabletop", tabletop_demo().tracks, 99)
