"""Promises that hold whatever is pushed."""

import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from tests.runtime.playback import SIZE, agreement, ended, keep, moved, play, recognize, spans

import geovis_edge as gv
from geovis_edge.runtime.model_file import bundled_models
from geovis_edge.simulation.tabletop import simulate_tabletop

GAPS = [-1, 0, 1e-4, 1 / 30, 1 / 30, 0.1, 0.1, 0.1, 0.2, 0.499, 0.6, 2.95, 3.1, 29.9, 30.1, 1e6]
ODD_VALUES = [np.nan, 0, -1e7, 1e7, 1e-30, np.inf]
ZONES = [gv.Zone("desk", (0.1, 0.5, 0.3, 0.7))]

pushes = st.tuples(
    st.sampled_from(GAPS),
    st.lists(st.integers(0, 2), unique=True),
    st.lists(st.integers(0, 4), unique=True),
    st.none() | st.sampled_from(ODD_VALUES),
    st.integers(1, 12),
    st.permutations(range(5)),
)


def check_timeline(timeline):
    whole = gv.Timeline(s if s.first_id is None else replace(s, id=s.first_id) for s in timeline)
    for segments in (*timeline.by_entity().values(), *whole.by_entity().values()):
        assert all(s.start < s.end and 0 < s.confidence <= 1 for s in segments)
        assert all(a.end <= b.start for a, b in pairwise(segments))


@pytest.fixture(scope="module", params=["tabletop", "lobby"])
def live(request):
    return gv.Recognizer(request.param)


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.lists(pushes, max_size=15))
def test_any_pushes_give_whole_segments_equal_to_recognize(live, frames, script):
    stream, rng = live.stream("coco17", SIZE, ZONES), np.random.default_rng(0)
    time, taken, updates = 0.0, [], []
    for gap, people, objects, odd, repeats, ids in script:
        for _ in range(repeats):
            time += gap
            frame = replace(keep(frames[3 * len(taken) % len(frames)], people, objects), time=time)
            frame.person_ids = ids[: len(people)]
            for array in (frame.keypoints, frame.boxes) if odd is not None else ():
                array[rng.random(array.shape) < rng.choice([0, 0.1, 1])] = odd
            try:
                updates.append(stream.push(frame))
            except gv.InputError:
                continue
            taken.append(frame)
    updates.append(stream.close())
    timeline = ended(updates)
    check_timeline(timeline)
    try:
        assert timeline == recognize(live, taken, zones=ZONES)
    except gv.InputError:
        assert stream.problem
    started = [segment for update in updates for segment in update.started]
    assert spans(started) == spans(replace(segment, end=None) for segment in timeline)
    for before, update in pairwise(updates):
        people = (s for s in update.started + update.ended if s.entity == "person")
        assert all(before.settled <= (s.start if s.end is None else s.end) for s in people)
        assert before.settled <= update.settled <= update.time
    assert all(math.isfinite(g.confidence) for u in updates for g in u.people.values())


def test_ever_new_ids_are_forgotten_past_the_limit(stream, frames):
    boxes = np.arange(600)[:, None] * 100 + [10, 10, 20, 20]
    for step in range(8):
        update = stream.push(
            gv.Frame(step / 100, boxes=boxes, object_ids=range(600 * step, 600 * step + 600))
        )
    assert len(update.objects) <= 2600


def test_a_hidden_object_never_crowds_out_a_visible_one(frames):
    card, seen = gv.Recognizer().card, []
    near_people = card.features.near_people

    def spy(inputs):
        seen.append(inputs["links"][0, near_people:].tolist())
        rows, tracks = len(inputs["links"]), inputs["state"]
        window, objects = card.decoding.window, rows - 1
        sizes = [(window + 1) * 10, objects * (window + 1) * 12, 4 * window, rows, tracks.size]
        return [np.zeros(size, np.float32) for size in sizes]

    stream = gv.Recognizer.from_function(card, spy, "spy").stream("coco17", SIZE)
    person = keep(frames[0], slice(1))
    hand = np.tile(person.keypoints[0, 9, :2], 2)
    boxes = hand + np.array([[-9, -9, 9, 9]] * 4 + [[99, 99, 120, 120]]) + np.arange(5)[:, None]
    stream.push(replace(person, boxes=boxes, object_ids=range(5)))
    stream.push(replace(person, time=0.1, boxes=boxes[4:], object_ids=[4]))
    far_row = 5
    assert far_row not in seen[0]
    assert seen[1][0] == far_row


def test_a_long_recording_in_offline_windows_equals_its_parts():
    offline = gv.Recognizer("tabletop-offline")
    frames = list(simulate_tabletop(people=2, objects=3, duration=150, seed=3).tracks)
    whole = recognize(offline, frames)
    check_timeline(whole)
    parts = [recognize(offline, frames[first : first + 300]) for first in range(0, 1500, 300)]
    assert agreement((part, whole) for part in parts) > 0.93


def test_far_people_do_not_change_each_other(recognizer, frames):
    far = [moved(frame, shift=(9000, 0)) for frame in frames]
    both = [
        replace(
            a,
            keypoints=np.vstack([a.keypoints, b.keypoints]),
            person_ids=[*a.person_ids, "a", "b", "c"],
        )
        for a, b in zip(frames, far, strict=True)
    ]
    assert set(recognize(recognizer, frames)) < set(recognize(recognizer, both))


@pytest.mark.parametrize("name", bundled_models())
def test_real_shop_tracks_leave_nothing_open(name, shared_data):
    recognizer = gv.Recognizer(name)
    paths = sorted((shared_data / "poselift").glob("*.jsonl"))
    assert len(paths) == 24
    for path in paths:
        tracks = gv.read_tracks(path)
        timeline = recognizer.recognize(tracks, ZONES)
        check_timeline(timeline)
        if not recognizer.card.decoding.offline:
            updates = play(recognizer.stream(tracks.skeleton, tracks.size, ZONES), tracks)
            assert sum(len(update.started) for update in updates) == len(timeline)
            assert ended(updates) == timeline
