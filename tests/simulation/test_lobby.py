from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from geovis_edge.errors import InputError
from geovis_edge.simulation.figure import Build
from geovis_edge.simulation.lobby import (
    LOBBY_CLASSES,
    PAPER_CLASSES,
    UNBROKEN,
    lobby_demo,
    simulate_crowd,
    simulate_lobby,
)
from geovis_edge.simulation.occlusion import behind_machine, behind_others, behind_own_body
from geovis_edge.simulation.room import Machine
from geovis_edge.simulation.visitor import Visitor

ATM = Machine("atm", "atm", np.zeros(3), 0.0, 1.1, (0.5, 0.45, 0.16))
CLEAN = replace(UNBROKEN, jitter=0, lost_joints={}, hidden_lost=0, hidden_error=0)


def keypoints(lobby):
    return np.concatenate([chunk.people.values for chunk in lobby.clip.tracks.chunks()])


def atm_user(seed=0):
    """Joints over 3 s of walking up and 30 s of use, and which rows are the use."""
    visitor = Visitor(1, 0.0, (0, 0, 4), np.random.default_rng(seed))
    visitor.walk(np.array([0, 0, 0.55]))
    visitor.use(ATM, 30)
    times = np.arange(0, visitor.now, 0.1)
    return visitor.build, visitor.joints(times), times > visitor.script[-1].start


def test_a_seed_fixes_the_scene():
    first, again, other = (simulate_lobby(seed, 60, 5) for seed in (1, 1, 2))
    np.testing.assert_array_equal(keypoints(first), keypoints(again))
    assert first.clip.labels == again.clip.labels
    assert first.clip.zones == simulate_lobby(1, 5, 30).clip.zones != other.clip.zones


def test_every_sighting_has_one_label_in_both_sets_of_classes():
    lobby = simulate_lobby(4, 300, 5, machines=6)
    assert len(lobby.clip.zones) == 6
    assert {s.label for s in lobby.clip.labels} == set(LOBBY_CLASSES)
    assert {s.label for s in lobby.paper_clip.labels} == set(PAPER_CLASSES)
    assert all(s.target.startswith(s.label) for s in lobby.paper_clip.labels if s.target)
    labels = lobby.clip.labels.by_entity()
    for frame in lobby.clip.tracks:
        assert len(set(frame.person_ids)) == len(frame.person_ids)
        for id in frame.person_ids:
            (row,) = (s for s in labels["person", str(id)] if s.start <= frame.time < s.end)
            assert (row.label == "using") == (row.target is not None)


def test_visits_take_turns_and_arrive_in_pieces():
    visits = simulate_lobby(5, 1200, 5, machines=1).visits
    assert all(a.end <= b.start for a, b in pairwise(visits))
    assert max(visit.duration for visit in visits) <= 120 + 1e-6
    assert np.mean([len(visit.person_ids) for visit in visits]) > 1.5


@pytest.mark.parametrize("seed", range(3))
def test_bones_keep_their_length_and_the_hand_reaches_the_panel(seed):
    build, joints, using = atm_user(seed)
    for a, b, length in [(6, 8, build.arm), (8, 10, build.arm), (11, 13, build.leg)]:
        np.testing.assert_allclose(np.linalg.norm(joints[:, a] - joints[:, b], axis=1), length / 2)
    at_panel = (np.abs(joints[:, 9:11] - (0, 1.1, 0)) < 0.28).all(axis=2).any(axis=1)
    assert at_panel[using].mean() > 0.5
    assert at_panel[~using].mean() < 0.1
    assert np.ptp((joints[:, 15] - joints[:, 16])[~using, 2]) > 0.6
    assert build != Build()


def test_users_hands_are_in_their_zone_far_more_often_than_other_peoples():
    clip = simulate_lobby(6, 600, 5, machines=1, noise=CLEAN).clip
    low, high = np.reshape(clip.zones[0].box, (2, 2)) * clip.tracks.size
    labels, inside = clip.labels.by_entity(), {True: [], False: []}
    for frame in clip.tracks:
        for id, wrists in zip(frame.person_ids, frame.keypoints[:, 9:11, :2], strict=True):
            using = any(
                s.target and s.start <= frame.time < s.end for s in labels["person", str(id)]
            )
            inside[using].append(((wrists > low) & (wrists < high)).all(axis=1).any())
    assert np.mean(inside[True]) > 0.5 > 0.25 > np.mean(inside[False]) > 0


def test_a_body_and_a_machine_hide_hands():
    _, joints, using = atm_user()
    behind, beside, beyond = np.array([[0, 2.0, 8], [8, 2.0, 0.3], [0, 2.0, -8]])
    assert behind_own_body(joints, behind)[using, 10].mean() > 0.4
    assert not behind_own_body(joints, beside)[using, 10].any()
    assert behind_machine(joints, beyond, ATM)[using, 10].mean() > 0.7
    assert not behind_machine(joints, behind, ATM).any()


def test_only_a_nearer_person_in_the_same_frame_hides_another():
    body = atm_user()[1][-1, :, :2] * (100, -100)
    pixels = np.array([body, body, body + np.array([500, 0]), body])
    hidden = behind_others(pixels, np.array([5.0, 3, 9, 9]), np.array([0, 0, 0, 1]))
    assert hidden[:, 11:13].all(axis=1).tolist() == [True, False, False, False]


@pytest.mark.parametrize("people", [0, 1, 8, 30])
def test_a_crowd_is_steady(people):
    lobby = simulate_crowd(people, duration=40)
    assert {len(frame.person_ids) for frame in lobby.clip.tracks} == {people}
    assert bool(lobby.visits) == bool(people)
    assert np.isfinite(keypoints(lobby)).any(axis=(1, 2)).all()


def test_desks_are_used_like_machines_and_are_wider():
    machines, desks = (simulate_lobby(3, 60, machines=3, desks=flat) for flat in (False, True))
    assert desks.visits
    assert {visit.target for visit in desks.visits} <= {"desk1", "desk2", "desk3"}
    for machine, desk in zip(machines.clip.zones, desks.clip.zones, strict=True):
        assert desk.box[2] - desk.box[0] > machine.box[2] - machine.box[0]


def test_the_demo_has_two_visits():
    demo = lobby_demo()
    assert [(v.target, round(v.duration)) for v in demo.visits] == [("atm", 22), ("check_in", 10)]
    assert len(demo.clip.labels.by_entity()) == 3


@pytest.mark.parametrize("wrong", [{"machines": 0}, {"machines": 7}, {"duration": -1}])
def test_impossible_lobbies_are_refused(wrong):
    with pytest.raises(InputError):
        simulate_lobby(**wrong)
