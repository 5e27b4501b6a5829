import os
from contextlib import closing
from weakref import WeakValueDictionary

import numpy as np
import pytest
from tests.serve.stand_in import CARD, record

from geovis_edge import Frame, Segment, Skeleton, Zone
from geovis_edge.data.zone import Area
from geovis_edge.serve.history import evidence as evidence_module
from geovis_edge.serve.history.evidence import Evidence
from geovis_edge.serve.history.recorder import Recorder
from geovis_edge.serve.history.replay import Scene
from geovis_edge.serve.history.store import Store
from geovis_edge.serve.problems import Problems
from geovis_edge.serve.settings import Database, Site

ZONE, AREA = Zone("atm", (0.1, 0.1, 0.2, 0.2)), Area("floor", ((0, 0), (1, 0), (1, 1)))
SCENE = Scene(Skeleton.of("coco17"), (640, 480), [ZONE], [AREA], CARD.decoding.people)
LAG = 4


class Box:
    """One camera's evidence, told of events as late as the service tells it."""

    def __init__(self, store, kind="memory", picture=lambda: None, **limits):
        site = Site(database=Database(**limits), evidence=kind)
        self.store, self.problems, self.evidence = store, Problems(), Evidence(store, site)
        self.recorder = Recorder(store, site.database, self.problems, lambda: None, self.evidence)
        self.buffer, self.now = self.evidence.buffer(SCENE, None, picture), 0
        self.batches = WeakValueDictionary()

    def wait(self, until, pending=(), tick=lambda: None):
        """A person whose nose is at x = the time, and whose left eye is hidden."""
        for step in range(10 * self.now, 10 * until):
            batch = self.batches[step] = np.random.default_rng(step).uniform(1, 400, (9, 17, 2))
            keypoints = batch[:1]
            keypoints[0, 0, 0], keypoints[0, 1] = step / 10, np.nan
            self.buffer.frames.append(Frame(step / 10, keypoints, [7]))
            if step % 40 == 0:
                self.now = step // 10
                tick()
                self.buffer.trim(pending)
        self.now = until

    def event(self, number, start, end, needs=3, finish=True):
        def tell(last_seen, end_time=None):
            told = record(number, start_time=start, last_seen=last_seen, end_time=end_time)
            self.recorder.add(told)
            self.buffer.note(told, start)

        self.wait(start + LAG)
        self.buffer.label([Segment("person", 7, start, None, "using", "atm")], [])
        self.wait(start + needs + LAG, [start])
        tell(start + needs)
        if finish:
            self.wait(end + 5 + LAG, tick=lambda: tell(min(self.now - LAG, end)))
            self.buffer.label([], [Segment("person", 7, start, end, "using", "atm", 0.5)])
            tell(end, end)
            self.wait(self.now + 4)
        while self.recorder.work() and self.evidence.waiting:
            pass

    def times(self, number):
        replay = self.evidence.replay(f"event{number}")
        return replay and [round(10 * frame.time) for frame in replay.frames]

    def kept(self, what):
        return [n for n in range(10) if (e := self.store.event(f"event{n}")) and getattr(e, what)]


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "events.db")) as store:
        yield store


@pytest.mark.parametrize("kind", ["memory", "skeletons"])
def test_a_replay_runs_from_five_seconds_before_to_five_after(store, kind):
    box = Box(store, kind)
    box.event(1, 101, 113)
    box.wait(200)
    replay = box.evidence.replay("event1")
    assert box.times(1) == list(range(-50, 171))
    assert (replay.size, replay.zones, replay.areas) == ((640, 480), [ZONE], [AREA])
    assert replay.segments == [Segment("person", 7, 0, 12, "using", "atm", 0.5)]
    first = next(replay.to_frames())
    assert (first.person_ids, first.keypoints[0, 0, 0]) == ([7], 96)
    assert np.isnan(first.keypoints[0, 1, :2]).all()
    assert Box(store).times(1) == (None if kind == "memory" else box.times(1))


def test_a_long_event_keeps_its_beginning_and_end_though_it_was_raised_late(store):
    box = Box(store)
    box.event(1, 100, 500, needs=300)
    assert box.times(1) == [*range(-50, 201), *range(3900, 4051)]
    assert [(s.start, s.end) for s in box.evidence.replay("event1").segments] == [
        (0, 20),
        (390, 400),
    ]


def test_an_open_event_has_a_replay_at_once_and_a_stored_one_for_a_kill(store):
    box = Box(store, "skeletons")
    box.event(1, 100, 200, finish=False)
    box.wait(110)
    assert box.times(1) == list(range(-50, 100))
    assert Box(store).times(1) == list(range(-50, 70))


def test_memory_is_bounded_by_fewer_frames_and_fewer_replays(store, monkeypatch):
    monkeypatch.setattr(evidence_module, "_BUFFERS_BYTES", 150_000)
    monkeypatch.setattr(evidence_module, "MEMORY_BYTES", 300_000)
    box = Box(store)
    for number in range(5):
        box.event(number, 100 * number + 100, 100 * number + 125)
    assert box.times(0) is None
    times = box.times(4)
    assert len(times) < 150
    assert max(np.diff([-50, *times, 300])) <= 8


def test_a_replay_does_not_keep_the_arrays_that_its_frames_were_cut_from(store):
    box = Box(store)
    box.event(1, 100, 140)
    box.wait(200)
    assert min(box.batches) >= 1850
    assert len(box.times(1)) == 402


def test_the_newest_evidence_fits_its_limits_and_goes_with_its_event(store):
    pictures = [os.urandom(40_000) for _ in range(5)]
    box = Box(store, "pictures", iter(pictures).__next__, max_pictures_mb=0.1, max_replays_mb=0.065)
    for number in range(5):
        box.event(number, 100 * number + 100, 100 * number + 105)
    assert (box.kept("has_picture"), box.kept("has_replay")) == ([3, 4], [2, 3, 4])
    assert box.evidence.picture("event4") == pictures[4]
    store.delete_older_than(0)
    assert box.evidence.picture("event4") is box.times(4) is None
    store.close()
    assert pictures[4][20_000:20_016] not in store.path.read_bytes()


def test_a_picture_that_fails_costs_nothing_else(store, caplog):
    box = Box(store, "pictures", lambda: 1 / 0)
    box.event(1, 100, 105)
    assert (box.kept("has_picture"), box.kept("has_replay")) == ([], [1])
    assert "event1 has lost" in caplog.text
