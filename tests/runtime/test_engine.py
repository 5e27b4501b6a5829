"""How the engine divides its work: among threads, across a gap, and in a crowd."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import pytest
from msgspec.structs import replace
from tests.runtime.playback import SIZE, ended, keep, play, recognize

import geovis_edge as gv
from geovis_edge import _engine
from geovis_edge.runtime.backends import start_engine
from geovis_edge.runtime.camera import camera_for
from geovis_edge.runtime.card import Decoding, Labels
from geovis_edge.runtime.model_file import read_model
from geovis_edge.simulation.lobby import simulate_crowd
from geovis_edge.simulation.tabletop import simulate_tabletop


def batched(recognizer, frames, count=8):
    streams = [recognizer.stream("coco17", SIZE) for _ in range(count)]
    return [list(recognizer.push(dict.fromkeys(streams, frame)).values()) for frame in frames]


def watched(threads=1):
    """A recognizer whose network can be counted and broken."""
    model = read_model("tabletop")
    card = model.card
    run = Mock(side_effect=start_engine(model, "cpu", 1).engine.forward)
    recognizer = gv.Recognizer.from_function(card, run, "mock")
    network = _engine.Network.from_function(run, card.features, card.state_width)
    recognizer._engine = _engine.Engine(card.features, card.decoding, network, threads)
    return recognizer, run


def test_several_callers_share_the_threads(recognizer, frames):
    shared = gv.Recognizer(threads=3)
    with ThreadPoolExecutor(3) as callers:
        results = list(callers.map(batched, [shared] * 3, [frames[:45]] * 3))
    assert results == [batched(recognizer, frames[:45])] * 3


def test_an_error_on_any_thread_reaches_the_caller(frames):
    recognizer, run = watched(threads=2)
    forward = run.side_effect
    run.side_effect = ZeroDivisionError
    with pytest.raises(ZeroDivisionError):
        batched(recognizer, frames[:1])
    run.side_effect = forward
    assert batched(recognizer, frames[:9]) == batched(gv.Recognizer(), frames[:9])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_starts_its_own_threads(frames):
    recognizer = gv.Recognizer(threads=2)
    expected = batched(recognizer, frames[:9])

    def child():
        assert batched(recognizer, frames[:9]) == expected

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(30)
    assert process.exitcode == 0


def with_a_gap():
    frames = list(simulate_tabletop(people=1, objects=200, duration=1).tracks)
    return frames + [replace(frame, time=frame.time + 29) for frame in frames]


def test_the_steps_of_a_gap_run_in_bounded_batches(recognizer):
    counted, run = watched()
    updates = play(counted.stream("coco17", SIZE), with_a_gap())
    rows = [len(call.args[0]["links"]) for call in run.call_args_list]
    assert sum(rows) > 8000 > 2300 > max(rows)
    assert ended(updates) == recognize(recognizer, with_a_gap())


def test_segments_still_end_after_an_error_within_a_gap():
    recognizer, run = watched()
    frames, stream, forward = with_a_gap(), recognizer.stream("coco17", SIZE), run.side_effect
    updates = [*map(stream.push, frames[:10])]
    run.side_effect = KeyboardInterrupt
    with pytest.raises(KeyboardInterrupt):
        stream.push(frames[10])
    run.side_effect = forward
    updates += play(stream, frames[11:])
    assert len(ended(updates)) == sum(len(update.started) for update in updates) > 30


def test_objects_at_rest_cost_nothing_until_somebody_comes(frames):
    counted, run = watched()
    stream = counted.stream("coco17", SIZE)
    for step in range(100):
        update = stream.push(replace(keep(frames[0], slice(0)), time=step / 10))
    assert run.call_count == 30
    assert {guess.label for guess in update.objects.values()} == {"stationary"}
    stream.push(replace(frames[0], time=10))
    assert len(run.call_args.args[0]["links"]) == 8


def test_a_crowd_has_the_neighbours_that_its_parts_have(recognizer):
    features = recognizer.card.features
    tracks = simulate_tabletop(people=30, objects=30, duration=0.1).tracks
    camera = camera_for(features, tracks.skeleton, tracks.size, None)

    def pairs(rows):
        frames = [keep(next(iter(tracks)), rows, rows)]
        part = gv.Tracks.from_frames(frames, tracks.skeleton, tracks.size)
        return _engine.featurize(features, [camera], [part])["inputs"]["person_pairs"]

    crowd = pairs(slice(None))
    assert crowd.any()
    np.testing.assert_array_equal(crowd[:10], pairs(slice(20))[:10])
    np.testing.assert_array_equal(crowd[-10:], pairs(slice(10, None))[-10:])


def test_features_are_the_same_on_every_instruction_set(monkeypatch):
    clip = simulate_crowd(people=19, duration=8, rate=7).clip
    tracks = [clip.tracks, simulate_tabletop(people=9, objects=26, duration=1).tracks]
    for features in (read_model(name).card.features for name in ("tabletop", "lobby")):
        cameras = [camera_for(features, t.skeleton, t.size, clip.zones) for t in tracks]
        inputs = []
        for instruction_set in _engine.instruction_sets():
            monkeypatch.setenv("GEOVIS_ISA", instruction_set)
            inputs.append(_engine.featurize(features, cameras, tracks)["inputs"])
        assert inputs[0]["person_pairs"].any()
        np.testing.assert_equal(inputs, inputs[:1] * len(inputs))


def fixed_lag_labels(scores, transitions, lag):
    """Viterbi from scratch for each moment. `scores` is (steps, window, classes), newest first."""
    labels, last = [], len(scores) - 1
    for moment in range(len(scores)):
        newest, ahead = min(moment + lag, last), 0
        for at in range(newest, moment - 1, -1):
            judge = min(at + scores.shape[1] - 1, newest)
            totals = scores[judge, judge - at] + ahead
            ahead = (transitions + totals).max(1)
        labels.append(int(np.argmax(totals + (transitions[labels[-1]] if labels else 0))))
    return labels


@pytest.mark.parametrize(("window", "lag"), [(1, 1), (1, 30), (3, 9), (8, 7), (9, 3)])
@pytest.mark.parametrize("classes", [3, 8, 17])
@pytest.mark.parametrize("instruction_set", _engine.instruction_sets())
def test_decoding_equals_a_full_search_at_every_step(
    recognizer, monkeypatch, instruction_set, window, lag, classes
):
    monkeypatch.setenv("GEOVIS_ISA", instruction_set)
    rng = np.random.default_rng(0)
    transitions = -rng.uniform(2, 6, (classes, classes)) * (1 - 0.99 * np.eye(classes))
    truth = np.eye(classes)[np.repeat(rng.integers(0, classes, 12), 15)]
    scores = rng.normal(0, 1, (len(truth), window + 1, classes)) + 2.5 * truth[:, None]
    names = Labels(tuple(map(str, range(classes))), transitions.tolist(), (False,) * classes)
    card = replace(recognizer.card, decoding=Decoding(names, Labels(), window, lag))

    def run(inputs):
        targets = np.zeros((len(truth) * card.features.near_objects, window))
        return [scores, [], targets, np.zeros(len(truth)), inputs["state"]]

    tracks = simulate_tabletop(people=1, objects=0, duration=len(truth) / 10).tracks
    timeline = gv.Recognizer.from_function(card, run, "given").recognize(tracks)
    got = [int(s.label) for s in timeline for _ in range(round(10 * (s.end - s.start)))]
    assert got == fixed_lag_labels(scores[:, :-1], transitions, lag)[: len(got)]
    assert len(got) == len(truth) - 1
