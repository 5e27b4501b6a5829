"""The bundled `lobby` model behind a real stream."""

import numpy as np
import pytest

import geovis_edge as gv
from geovis_edge import _engine
from geovis_edge.runtime.camera import camera_for
from geovis_edge.simulation.actor import Actor
from geovis_edge.simulation.camera import Camera
from geovis_edge.simulation.figure import Build
from geovis_edge.simulation.lobby import lobby_demo, simulate_fall, simulate_lobby
from geovis_edge.simulation.room import Machine, Room
from geovis_edge.simulation.visitor import Visitor

DEMO = lobby_demo().clip
ATM = Machine("atm2", "atm", np.array([0, 0, 0.2]), 0.0, 1.1, (0.5, 0.45, 0.16))
CAMERA = Camera(np.array([3.5, 2.8, 4.0]), np.array([0, 1, 1]), 65.0, (1280, 720))
ATM_ZONES = Room(6, 6, [ATM], CAMERA).zones()


@pytest.fixture(scope="module")
def lobby():
    return gv.Recognizer("lobby")


def uses(timeline):
    return [(row.id, row.target) for row in timeline if row.label == "using"]


def test_a_47_second_use_with_two_dropouts_and_a_new_id_is_one_event(lobby):
    user = Visitor(1, 0.0, (-2.5, 0, 3), np.random.default_rng(0))
    user.walk(ATM.to_world((0, 0, 0.55)))
    start = user.now
    user.use(ATM, 47.0)
    user.walk(np.array([-2.5, 0, 3]))
    times = np.arange(0, user.now, 1 / 15)

    stream = lobby.stream("coco17", CAMERA.size, ATM_ZONES)
    visits, events = gv.Events(delay=lobby.delay), []
    for time, joints in zip(times, CAMERA.project(user.joints(times)), strict=True):
        lost = 12 < time < 13.5 or 36 < time < 40
        frame = gv.Frame(time) if lost else gv.Frame(time, joints[None], [1 if time < 25 else 8])
        events += visits.push(stream.push(frame))
    (event,) = events + visits.push(stream.close()) + visits.close()
    assert (event.target, event.person_ids) == ("atm2", (1, 8))
    assert (event.start, event.duration) == pytest.approx((start, 47), abs=1)


@pytest.mark.parametrize("seed", range(3))
def test_whoever_falls_is_lying_until_they_get_up(lobby, seed):
    clip = simulate_fall(seed)
    found = list(lobby.recognize(clip.tracks))
    (truth,), (said,) = ([s for s in rows if s.label == "lying"] for rows in (clip.labels, found))
    assert (said.start, said.end) == pytest.approx((truth.start, truth.end), abs=0.8)
    assert found[0].label == found[-1].label == "walking"


def tracks_of(times, keypoints, size=(1280, 720)):
    frames = (
        gv.Frame(time, joints[None], [1]) for time, joints in zip(times, keypoints, strict=True)
    )
    return gv.Tracks.from_frames(frames, "coco17", size)


def label_at(timeline, time, id=1):
    return next((s.label for s in timeline if s.id == id and s.start <= time < s.end), None)


@pytest.mark.parametrize("action", ["sit_down", "bend", "lie_down"])
def test_postures_need_no_zones(lobby, action):
    rng, right = np.random.default_rng(0), 0
    for _ in range(5):
        actor = Actor(Build.random(rng), rng)
        actor.stay(2)
        getattr(actor, action)()
        actor.stay(3)
        times = np.arange(0, actor.now, 0.1)
        found = lobby.recognize(tracks_of(times, CAMERA.project(actor.joints(times))))
        right += (label_at(found, 1), label_at(found, actor.now - 1)) == ("standing", actor.label)
    assert right >= 4


def test_legs_under_the_top_of_the_picture_are_not_lying(lobby):
    times = np.arange(0, 20, 0.1)
    keypoints = CAMERA.project(Actor(Build(), np.random.default_rng(0)).joints(times))
    keypoints[:, :11] = np.nan
    assert "lying" not in {row.label for row in lobby.recognize(tracks_of(times, keypoints))}


def test_a_use_of_half_an_hour_does_not_fade(lobby):
    user = Visitor(1, 0.0, ATM.to_world((0, 0, 2)), np.random.default_rng(0))
    user.walk(ATM.to_world((0, 0, 0.55)))
    user.use(ATM, 1800.0)
    times = np.arange(0, user.now, 0.2)
    found = lobby.recognize(tracks_of(times, CAMERA.project(user.joints(times))), ATM_ZONES)
    assert sum(row.end - row.start for row in found if row.label == "using") > 0.98 * 1800


@pytest.mark.filterwarnings("ignore:.*frames a second")
@pytest.mark.parametrize("rate", [1, 2])
def test_a_slow_camera_gives_about_the_same_labels(lobby, rate):
    clip = lobby_demo(rate).clip
    found = lobby.recognize(clip.tracks, clip.zones)
    for label in ("walking", "standing", "using"):
        rows = (row for row in clip.labels if row.label == label)
        moments = [(time, s.id) for s in rows for time in np.arange(s.start + 0.5, s.end - 1, 0.2)]
        assert np.mean([label_at(found, *moment) == label for moment in moments]) > 0.8


def test_each_user_gets_their_own_machine_in_any_order_of_zones(lobby):
    for zones in (DEMO.zones, DEMO.zones[::-1]):
        assert uses(lobby.recognize(DEMO.tracks, zones)) == uses(DEMO.labels)


def test_a_machine_without_a_zone_is_never_in_use(lobby):
    assert not uses(lobby.recognize(DEMO.tracks))
    assert uses(lobby.recognize(DEMO.tracks, DEMO.zones[:1])) == [(1, "atm")]


def test_far_zones_and_objects_change_nothing(lobby):
    corner = [gv.Zone(f"far{n}", (1.2, -0.5, 1.3 + n / 100, -0.4)) for n in range(20)]
    frames = (
        gv.Frame(f.time, f.keypoints, f.person_ids, [[500, 300, 600, 400]], ["bag"])
        for f in DEMO.tracks
    )
    cluttered = gv.Tracks.from_frames(frames, DEMO.tracks.skeleton, DEMO.tracks.size)
    found = lobby.recognize(cluttered, [*corner, *DEMO.zones])
    assert found == lobby.recognize(DEMO.tracks, DEMO.zones)


def test_a_stream_gives_the_segments_of_the_recording(lobby):
    clip = simulate_lobby(5, 40, machines=6).clip
    stream = lobby.stream(clip.tracks.skeleton, clip.tracks.size, clip.zones)
    updates = [*map(stream.push, clip.tracks), stream.close()]
    streamed = gv.Timeline(row for update in updates for row in update.ended)
    assert uses(streamed)
    assert streamed == lobby.recognize(clip.tracks, clip.zones)


def test_a_zone_keeps_its_slot_while_it_is_among_the_nearest(lobby):
    zones = [gv.Zone(str(n), (n / 12, 0.4, (n + 0.5) / 12, 0.45)) for n in range(12)]
    features, tracks = lobby.card.features, DEMO.tracks
    camera = camera_for(features, tracks.skeleton, tracks.size, zones)
    rows = _engine.featurize(features, [camera], [tracks])
    slots = rows["candidates"][rows["row_ids"] == rows["ids"].index(3)]
    assert len(np.unique(slots)) > 6
    stayed = (slots[1:, :, None] == slots[:-1, None]).any(2) & (slots[1:] >= 0)
    assert (slots[1:] == slots[:-1])[stayed].all()
