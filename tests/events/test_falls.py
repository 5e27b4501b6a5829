from dataclasses import replace

import numpy as np
import pytest
from tests.events.scenes import AREAS, EXIT, Scene, lobby, spans

import geovis_edge as gv
from geovis_edge.data.rule import FALLEN, Rule
from geovis_edge.simulation.actor import WAYS, Actor
from geovis_edge.simulation.lobby import UNBROKEN
from geovis_edge.simulation.noise import POSELIFT

FALL = Rule("fall", label=FALLEN)


def played(action, seed=0, noise=UNBROKEN):
    """A clip, and when in it the action begins and the person is up again."""
    scene = Scene(seed)
    visitor = scene.enter(0)
    visitor.walk(np.array([0, 0, 2.8]))
    actor, began = Actor(visitor.build, scene.rng), visitor.now
    action(actor)
    actor.stay(12)
    actor.stand_up()
    visitor.act(actor)
    up = visitor.now
    visitor.stand(3, 0)
    visitor.walk(EXIT)
    return scene.clip(visitor.now + 5, noise), began, up


def tracked_as(clip, id_at):
    """`id_at` gives the person's id at a time, or None while they are not found."""
    frames = [
        gv.Frame(f.time, f.keypoints, [id])
        if f.person_ids and (id := id_at(f.time))
        else gv.Frame(f.time)
        for f in clip.tracks
    ]
    return replace(
        clip, tracks=gv.Tracks.from_frames(frames, clip.tracks.skeleton, clip.tracks.size)
    )


def lasts(found, began, up):
    return found == [(pytest.approx(began + 1, abs=1.2), pytest.approx(up, abs=2))]


@pytest.mark.parametrize("noise", [UNBROKEN, POSELIFT], ids=["unbroken", "faulty"])
@pytest.mark.parametrize("way", WAYS)
def test_a_fall_is_one_event_until_they_are_up_again(way, noise):
    clip, began, up = played(lambda actor: actor.fall(way), WAYS.index(way), noise)
    assert lasts(spans(clip, FALL), began, up)


def test_it_lasts_while_the_estimator_has_lost_them_and_passes_to_their_next_id():
    clip, began, up = played(Actor.fall)
    landed = next(row.start for row in clip.labels if row.label == "lying") + 0.4
    clip = tracked_as(clip, lambda time: 1 if time < landed else 2 if time > up - 2 else None)
    assert lasts(spans(clip, FALL), began, up)


def test_a_new_id_on_the_way_down_hides_no_fall():
    clip, began, up = played(Actor.fall)
    halfway = next(row.start for row in clip.labels if row.label == "lying")
    assert lasts(spans(tracked_as(clip, lambda time: 1 + (time > halfway)), FALL), began, up)


def test_using_a_machine_counts_as_upright_before_a_fall():
    """Too slow to count for someone who has been bent over for long."""
    clip, began, up = played(Actor.fall)
    tracks = gv.Tracks.from_frames(slowed(clip.tracks, 1.8), "coco17", clip.tracks.size)
    down, end = 1.8 * (began + 0.6), 1.8 * up

    def falls_after(label):
        rows = [
            gv.Segment("person", 1, 0, down, label),
            gv.Segment("person", 1, down, end, "lying"),
        ]
        return len(gv.Events.of(lobby(), "coco17", tracks.size).in_timeline(rows, tracks))

    assert (falls_after("standing"), falls_after("bending")) == (1, 0)
    assert falls_after("using") == 2  # With the use itself.


def slowed(tracks, factor):
    return (gv.Frame(factor * frame.time, frame.keypoints, frame.person_ids) for frame in tracks)


@pytest.mark.parametrize("action", [Actor.sit_down, Actor.bend, Actor.sit_on_floor, Actor.lie_down])
def test_going_down_at_leisure_and_leaving_are_no_falls(action):
    assert spans(played(action)[0], FALL) == []


def test_a_rule_can_ask_where_someone_fell():
    clip, began, up = played(Actor.fall)
    assert lasts(spans(clip, Rule("there", area="hall", label=FALLEN, for_=5)), began, up)
    assert spans(clip, Rule("elsewhere", area="before_atm", label=FALLEN)) == []


def falls_in(folder):
    """Their number in each clip."""
    for path in sorted(folder.glob("*.jsonl")):
        tracks = gv.read_tracks(path)
        events = gv.Events.of(lobby(), tracks.skeleton, tracks.size)
        yield len(events.in_timeline(lobby().recognize(tracks), tracks))


def test_real_falls_are_found(shared_data):
    assert list(falls_in(shared_data / "urfall")).count(1) >= 26


@pytest.mark.parametrize("name", ["poselift_more", "utkinect", "uw_iom"])
def test_real_people_who_sit_bend_and_vanish_do_not_fall(shared_data, name):
    assert set(falls_in(shared_data / name)) == {0}


@pytest.mark.parametrize("rotate", [90, 180, 270])
def test_a_turned_camera_gives_the_same_fall_in_the_same_area(rotate):
    clip, began, up = played(Actor.fall)
    quarters, (width, height) = rotate // 90, clip.tracks.size

    def as_mounted(x, y):
        """In fractions: the upright picture, turned anticlockwise."""
        for _ in range(quarters):
            x, y = y, 1 - x
        return x, y

    size, frames = (height, width) if quarters % 2 else (width, height), list(clip.tracks)
    for frame in frames:
        x, y = as_mounted(frame.keypoints[..., 0] / width, frame.keypoints[..., 1] / height)
        frame.keypoints = np.stack([x * size[0], y * size[1], frame.keypoints[..., 2]], axis=-1)
    tracks = gv.Tracks.from_frames(frames, "coco17", size)
    hall = gv.Area("hall", tuple(as_mounted(*corner) for corner in AREAS[1].polygon))
    rule = Rule("fall", area="hall", label=FALLEN)
    events = gv.Events.of(lobby(), "coco17", size, rules=[rule], areas=[hall], rotate=rotate)
    found = events.in_timeline(lobby().recognize(tracks, rotate=rotate), tracks)
    assert lasts([(event.start, event.end) for event in found], began, up)
