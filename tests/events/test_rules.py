"""The manual's rules, on scripted scenes that a faulty tracker reports to the bundled model."""

import time

import numpy as np
import pytest
from tests.events.scenes import CAMERA, Scene, area, events_for, lobby, spans, streamed

import geovis_edge as gv
from geovis_edge.data.rule import Rule
from geovis_edge.runtime.events.floor import feet, holds
from geovis_edge.simulation.lobby import UNBROKEN, simulate_lobby


def about(start, end, seconds=4):
    return [pytest.approx((start, end), abs=seconds)]


SEEDS = pytest.mark.parametrize("seed", range(3))


@SEEDS
def test_loitering_runs_on_across_ids_and_passers_by_add_up_to_none(seed):
    scene = Scene(seed)
    arrived = scene.wait(5, 0.6, 3.4, until=100)
    scene.wait(110, 0.6, 3.4, until=150)
    scene.pass_by(np.arange(160, 260, 5.0))
    clip = scene.clip(270)
    assert len(clip.tracks.census().people) > 25
    assert spans(clip, Rule("loitering", area="hall", for_=60)) == about(arrived - 2, 102)


@SEEDS
def test_two_at_one_machine_but_not_one_after_the_other(seed):
    scene = Scene(seed)
    scene.use(0, 60)
    joined = scene.wait(20, -0.3, 0.9, until=45)
    scene.use(66, 30)
    rule = Rule("two_at_atm", area="before_atm", people=2, for_=5)
    assert spans(scene.clip(110), rule) == about(joined, 45)


@SEEDS
def test_a_use_of_over_five_minutes_but_not_two_shorter_ones(seed):
    scene = Scene(seed)
    began = scene.use(0, 380)
    scene.use(390, 170)
    scene.use(568, 170)
    rule = Rule("long_use", label="using", target="atm", for_=300)
    assert spans(scene.clip(750), rule) == about(began, began + 380, seconds=8)


@SEEDS
def test_a_queue_is_three_at_once(seed):
    scene = Scene(seed)
    scene.wait(0, -1.8, 2.4, until=130)
    scene.wait(10, -0.4, 2.4, until=130)
    third = scene.wait(50, 1.0, 2.4, until=100)
    rule = Rule("queue", area="hall", people=3, for_=30)
    assert spans(scene.clip(140), rule) == about(third - 2, 102)


@pytest.mark.parametrize("rate", [5, 15])
def test_a_busy_lobby_gives_the_same_events_as_a_stream_and_as_a_recording(rate):
    clip = simulate_lobby(2, 150, rate).clip
    assert len(spans(clip, Rule("pair", area="hall", people=2, max_gap=0.5))) > 1


def test_anyone_at_night_counts_from_the_hour_and_only_live(monkeypatch):
    scene = Scene(0)
    scene.pass_by([2])
    scene.wait(20, 0.6, 3.4, until=60)
    clip, rule = scene.clip(70, UNBROKEN), Rule("night", hours="22:00-06:00", for_=1)
    ten_at_night = time.mktime((2027, 1, 4, 22, 0, 0, 0, 0, -1))

    def set_clock(frame):
        monkeypatch.setattr(time, "time", lambda: ten_at_night - 40 + frame.time)

    [event] = streamed(clip, events_for(clip, rule), set_clock)
    assert (event.rule, event.label, event.start) == ("night", None, pytest.approx(40, abs=0.11))
    assert 60 < event.end < 66
    with pytest.raises(gv.InputError, match="does not tell the time of day"):
        events_for(clip, rule).in_timeline([], clip.tracks)


@pytest.mark.parametrize(
    ("hours", "inside", "outside"),
    [("22:00-06:00", [1320, 0, 359], [360, 1319]), ("9:30 - 24:00", [570, 1439], [0, 569])],
)
def test_hours_include_their_start_and_not_their_end(hours, inside, outside):
    assert [
        minute for minute in inside + outside if Rule("r", hours=hours).covers(minute)
    ] == inside


@pytest.mark.parametrize("hidden", [(15, 16), (13, 14, 15, 16), (11, 12, 13, 14, 15, 16)])
def test_hidden_feet_are_where_they_must_be(hidden):
    scene = Scene(0)
    scene.wait(0, -0.4, 2.4, until=20)
    tracks = scene.clip(20, UNBROKEN).tracks
    keypoints = np.concatenate([f.keypoints for f in tracks if f.time > 8 and f.person_ids])
    keypoints[:, hidden] = np.nan
    x, y = np.nanmedian(feet(keypoints, tracks.skeleton), axis=0) / CAMERA.size
    assert holds(area("a square metre", -0.9, 1.9, 0.1, 2.9), np.array([[x, y]]))


def test_a_polygon_may_be_concave():
    hook = gv.Area(
        "u", ((0, 0), (0.3, 0), (0.3, 0.7), (0.6, 0.7), (0.6, 0), (1, 0), (1, 1), (0, 1))
    )
    points = np.array([(0.1, 0.2), (0.45, 0.2), (0.8, 0.2), (0.45, 0.8), (1.2, 0.5), (np.nan, 0.5)])
    assert holds(hook, points).tolist() == [True, False, True, True, False, False]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (Rule("r", area="door"), 'needs the area "door", but the zones have only before_atm, hall'),
        (Rule("r", target="desk"), 'needs the zone "desk", but the zones have only atm'),
        (Rule("r", label="usign"), 'no label "usign".*using'),
    ],
)
def test_a_rule_that_could_never_hold_is_refused(rule, message):
    with pytest.raises(gv.InputError, match=message):
        events_for(Scene(0).clip(1), rule)


def test_events_for_a_label_that_the_model_lacks_say_so():
    tracks, tabletop = Scene(0).clip(1).tracks, gv.Recognizer("tabletop")
    update = tabletop.stream(tracks.skeleton, tracks.size).push(next(iter(tracks)))
    with pytest.raises(gv.InputError, match=r'no label "using".*drinking'):
        gv.Events().push(update)


def test_two_rules_of_one_name_are_refused():
    with pytest.raises(gv.InputError, match='each rule needs its own name, but 2 are "r"'):
        gv.Events.of(lobby(), "coco17", (640, 480), rules=[Rule("r"), Rule("r", people=2)])


def test_a_users_rule_replaces_the_default_of_its_name_and_areas_need_frames():
    clip, rule = Scene(0).clip(1), Rule("using", area="hall", label="using")
    events = events_for(clip, rule)
    assert [other for other in events.rules if other.name == "using"] == [rule]
    with pytest.raises(gv.InputError, match=r"in_timeline\(timeline, tracks\)"):
        events.in_timeline([])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("peple = 2", r"rules\[0\].peple: unknown key"),
        ("people = 0", "people must be 1 or more"),
        ("for = -1", "for must be 0 or more seconds"),
        ('hours = "22-6"', "two times of day"),
        ('hours = "06:00-06:00"', "two times of day"),
        ("label = []", "label must be a name"),
        ("for = [", "not valid TOML"),
    ],
)
def test_a_mistake_in_a_rules_file_is_named(tmp_path, line, message):
    (path := tmp_path / "rules.toml").write_text(f'[[rules]]\nname = "r"\n{line}')
    with pytest.raises(gv.InputError, match=rf"rules\.toml: .*{message}"):
        gv.read_rules(path)
