"""Cameras under a stepper that the test drives, with no thread and no broker."""

import time

import pytest
from tests.serve import stand_in
from tests.serve.stand_in import AT_ATM, AT_DESK, CARD, CONFIDENCE, HEADER, ZONES, line, lines

from geovis_edge.data.rule import Rule
from geovis_edge.data.zone import Area, Zone
from geovis_edge.runtime.recognizer import Recognizer
from geovis_edge.serve.cameras.camera import Camera, Layout, Outlets
from geovis_edge.serve.cameras.inbox import MOST_FRAMES
from geovis_edge.serve.cameras.stepper import Stepper
from geovis_edge.serve.history.evidence import Evidence
from geovis_edge.serve.problems import Problems
from geovis_edge.serve.settings import CameraSettings, Site


class Rig:
    def __init__(self, monkeypatch):
        self.now, self.jump = 500.0, 0.0
        monkeypatch.setattr(time, "monotonic", lambda: self.now)
        monkeypatch.setattr(time, "time", lambda: 1e9 + self.now + self.jump)
        self.records, self.batches, self.problems = [], [], Problems()
        self.stepper = Stepper(Recognizer.from_function(CARD, self._run, "test"), lambda _: None)

    def _run(self, inputs):
        self.batches.append(len(inputs["person_keypoints"]))
        return stand_in.everyone_is_using(inputs)

    def camera(self, name="door", header=HEADER, zones=ZONES, **settings):
        stepper, zones = self.stepper, [Zone(**zone) for zone in zones]
        outlets = Outlets(
            self.records.append, lambda *_: None, self.problems, Evidence(None, Site())
        )
        settings = CameraSettings(topic="t", **settings)
        camera = Camera(name, settings, stepper.model, Layout(zones, ()), outlets, 1 << 20)
        camera.receive(header.encode(), True)
        stepper.add(camera)
        return camera

    def play(self, camera, frames):
        for frame in frames:
            camera.receive(frame if isinstance(frame, bytes) else frame.encode(), False)
            self.stepper.step()
            self.now += 0.1

    @property
    def ended(self):
        return [record for record in self.records if record.end_time is not None]


@pytest.fixture
def rig(monkeypatch):
    return Rig(monkeypatch)


def length(record):
    return pytest.approx(record.end_time - record.start_time, abs=0.01)


def test_a_visit_under_two_ids_is_one_event_at_the_wall_clock_time_of_its_frames(rig):
    camera, began = rig.camera(), time.time()
    rig.play(camera, lines(70, 71.9) + lines(72, 76, {7: AT_ATM}))
    assert camera.in_use == {"atm": True, "desk": False}
    rig.play(camera, lines(76.1, 77) + lines(77.1, 82, {"b": AT_ATM}) + lines(82.1, 95))
    [event] = rig.ended
    assert {record.id for record in rig.records} == {event.id}
    assert rig.records[0].end_time is None
    assert (event.camera, event.label, event.target) == ("door", "using", "atm")
    assert (event.person, event.person_ids) == ("b", (7, "b"))
    assert (event.confidence, event.end_reason) == (CONFIDENCE, "finished")
    assert (event.start_time - began, event.end_time - began) == pytest.approx((2, 12), abs=0.01)
    assert not any(camera.in_use.values())


def test_two_people_who_start_together_at_one_zone_keep_their_own_events(rig):
    both = {1: AT_ATM, 2: AT_ATM + 30}
    rig.play(rig.camera(), lines(0, 5, both) + lines(5.1, 16, {1: AT_ATM}) + lines(16.1, 26))
    assert [(event.person, length(event)) for event in rig.ended] == [(2, 5), (1, 16)]
    assert len({(record.id, record.person) for record in rig.records}) == 2


def test_cameras_share_a_step_and_a_bad_or_silent_one_holds_up_no_other(rig):
    good, other, bad, _silent = (rig.camera(name) for name in "abcd")
    for camera in (good, other, bad):
        camera.receive(line(0, {1: AT_ATM}).encode(), False)
    assert not rig.stepper.step()
    assert rig.batches == [3]
    bad.receive(line(0, {1: AT_ATM}).encode(), False)
    rig.play(good, [line(0.1, {1: AT_ATM})])
    assert (good.frames, bad.frames, bad.refused) == (2, 1, 1)


@pytest.mark.parametrize(
    ("payload", "message"),
    [
        (b"{", "cut off"),
        (b"\xff", "not UTF-8"),
        (b'{"time": "noon"}', "$.time"),
        (b'{"time": 5, "people": [{"id": 1, "keypoints": [[1, 2]]}]}', "1 keypoints"),
        (b'{"skeleton": "coco", "size": [4, 3]}', "unknown skeleton"),
        (rb'{"skeleton": ["\ud800"], "size": [4, 3]}', "must be printable"),
        (b" " * (2 << 20), "may have 1,048,576 bytes"),
        (b'{"time": -500, "objects": [{"id": 1, "box": [9, 9, 1, 1]}]}', "second corner"),
    ],
    ids=range(8),
)
def test_a_bad_message_is_reported_and_the_visit_goes_on(rig, payload, message):
    camera, user = rig.camera(), {1: AT_ATM}
    rig.play(camera, [*lines(0, 4, user), payload, *lines(4.1, 8, user), *lines(8.1, 18)])
    assert message in rig.problems.current()['frames of "door"']
    assert [length(event) for event in rig.ended] == [8]


def test_frames_need_a_header_or_settings_and_retained_ones_are_left_out(rig):
    bare = rig.camera("bare", header="")
    described = rig.camera("described", header="", skeleton="coco17", size=(640, 480))
    for camera in (bare, described):
        camera.receive(line(0).encode(), True)
        rig.play(camera, lines(0, 0.2))
    assert (bare.frames, described.frames) == (0, 3)
    assert "before any header" in rig.problems.current()['frames of "bare"']


@pytest.mark.parametrize(
    "afterwards",
    [
        [""] * 100,
        [line(8, {1: AT_ATM})] * 100,
        [line(8.1 + step / 10, {1: AT_ATM}, sway=False) for step in range(100)],
    ],
    ids=["dead", "the same frame", "the same skeleton"],
)
def test_a_camera_that_dies_or_freezes_goes_offline_with_its_events_and_comes_back(rig, afterwards):
    camera = rig.camera(frozen_after=2)
    rig.play(camera, lines(0, 8, {1: AT_ATM}) + afterwards)
    assert not camera.online
    assert not any(camera.in_use.values())
    assert [event.end_reason for event in rig.ended] == ["offline"]
    assert "offline" in rig.problems.current()['camera "door"']
    rig.play(camera, lines(30, 31, {1: AT_DESK}))
    assert camera.online
    assert camera.in_use == {"atm": False, "desk": True}
    assert 'camera "door"' not in rig.problems.current()


@pytest.mark.parametrize("restart", [0, 9e6])
def test_a_sender_whose_clock_jumps_is_followed(rig, restart):
    camera, user, began = rig.camera(), {1: AT_ATM}, time.time()
    rig.play(camera, lines(900, 904.9, user) + lines(restart, restart + 6, user))
    camera.stop("stopped")
    assert [length(event) for event in rig.ended] == [4.9, 6]
    assert [event.start_time - began for event in rig.ended] == pytest.approx([0, 5], abs=0.01)


def test_a_wall_clock_that_jumps_leaves_an_events_length_alone(rig):
    camera, user = rig.camera(), {1: AT_ATM}
    rig.play(camera, lines(0, 8, user))
    rig.jump = -3600
    rig.play(camera, lines(8.1, 12, user) + lines(12.1, 22))
    assert [length(event) for event in rig.ended] == [12]


def test_an_open_events_progress_is_recorded(rig):
    rig.play(rig.camera(), lines(0, 30, {1: AT_ATM}))
    assert 25 <= rig.records[-1].last_seen - rig.records[-1].start_time <= 30


def test_a_backlog_is_dropped_and_counted(rig):
    camera = rig.camera()
    camera.receive("\n".join(lines(0, 99.9)).encode(), False)
    assert camera.inbox.dropped == 1000 - MOST_FRAMES
    rig.now += 2
    rig.play(camera, [line(100)])
    assert (camera.frames, camera.inbox.dropped) == (1, 1000)


def test_renaming_one_zone_leaves_a_visit_to_another_whole(rig):
    camera, user = rig.camera(), {1: AT_ATM}
    rig.play(camera, lines(0, 8, user))
    atm, desk = camera.layout.zones
    camera.set_layout([atm, Zone("counter", desk.box)], [])
    assert camera.in_use == {"atm": True, "counter": False}
    rig.play(camera, lines(8.1, 16, user) + lines(16.1, 26))
    assert [(event.target, length(event)) for event in rig.ended] == [("atm", 16)]


def test_a_zone_is_in_use_whichever_labels_make_events(rig):
    camera = rig.camera(labels=["standing"])
    rig.play(camera, lines(0, 5, {1: AT_ATM}))
    assert camera.in_use["atm"]
    assert not rig.records


def test_an_area_counts_its_people_and_its_rule_holds(rig):
    camera = rig.camera(labels=[], rules=[Rule("crowd", people=2, for_=1)])
    camera.set_layout([], [Area("left", ((0, 0.5), (0.5, 0.5), (0.5, 1), (0, 1)))])
    rig.play(camera, lines(0, 8, {1: AT_ATM, 2: AT_ATM + 90, 3: AT_DESK}))
    assert (camera.people, camera.holding) == ({"left": 2}, {"crowd": True})
    assert (rig.records[0].rule, rig.records[0].label) == ("crowd", None)


def test_a_camera_without_a_zone_says_what_to_do_until_it_has_one(rig):
    camera = rig.camera(zones=[])
    assert "without a zone. Draw one" in rig.problems.current()['events of "door"']
    camera.set_layout([Zone(**ZONES[0])], [])
    assert not rig.problems.current()


def test_a_zone_on_the_floor_is_named(rig):
    camera = rig.camera(zones=[*ZONES, {"name": "mat", "box": (0.15, 0.7, 0.35, 0.85)}])
    rig.play(camera, lines(0, 20, {1: AT_ATM}))
    [hint] = camera.hints
    assert hint.startswith('The zone "mat" seems to lie on the floor')


def test_the_last_area_can_be_removed_while_someone_stands_in_it(rig):
    camera, user = rig.camera(), {1: AT_ATM}
    zones = camera.layout.zones
    camera.set_layout(zones, [Area("all", ((0, 0), (1, 0), (1, 1), (0, 1)))])
    rig.play(camera, lines(0, 4.4, user))
    camera.set_layout(zones, [])
    rig.play(camera, lines(4.5, 8, user) + lines(8.1, 18))
    assert camera.people == {}
    assert [length(event) for event in rig.ended] == [8]
