import json
import sqlite3
import time
from contextlib import closing

import pytest
from tests.serve.stand_in import record

from geovis_edge.serve.history import recorder as recorder_module
from geovis_edge.serve.history.recorder import Recorder
from geovis_edge.serve.history.store import Query, Store
from geovis_edge.serve.problems import Problems
from geovis_edge.serve.settings import Database

DAY = 86400
OPEN = {"end_time": None, "end_reason": None}


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "events.db")) as store:
        yield store


@pytest.fixture
def problems():
    return Problems()


def recorder_for(store, problems, **settings):
    return Recorder(store, Database(**settings), problems, lambda: None)


def ids(store):
    return [found.id for found in store.find(Query())[0]]


def test_an_event_left_open_ends_where_it_was_last_seen(store, problems):
    store.write([record(1, **OPEN, last_seen=1004.5)])
    recorder_for(store, problems).work()
    [ended], _ = store.find(Query())
    assert (ended.end_time, ended.end_reason) == (1004.5, "interrupted")


def test_old_events_are_deleted_even_if_they_fill_many_pages(store, problems):
    now = time.time()
    store.write(record(n, start_time=now - 3 * DAY) for n in range(1500))
    store.write([record(2000, start_time=now - DAY)])
    recorder = recorder_for(store, problems, retain_days=2)
    recorder.work()
    recorder.work()
    assert ids(store) == ["event2000"]


@pytest.mark.parametrize("jump", [-3600, 400 * DAY])
def test_a_clock_that_jumps_is_reported_and_deletes_nothing(store, problems, monkeypatch, jump):
    store.write([record(1, start_time=time.time())])
    recorder, clock = recorder_for(store, problems), time.time
    monkeypatch.setattr(time, "time", lambda: clock() + jump)
    recorder.work()
    assert f"jumped by {jump:+} s" in problems.current()["clock"]
    assert ids(store) == ["event1"]


def test_events_wait_in_order_for_a_database_that_fails_and_those_past_the_limit_are_counted(
    tmp_path, problems, monkeypatch, cleanup
):
    monkeypatch.setattr(recorder_module, "MOST_WAITING", 3)
    store = cleanup.enter_context(closing(Store(tmp_path / "events.db", ["mqtt"])))
    recorder = recorder_for(store, problems)
    recorder.work()
    with closing(sqlite3.connect(tmp_path / "events.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        for number in (1, 2, 1, 3, 4):
            recorder.add(record(number, **OPEN))
        for number in (4, 2):
            recorder.add(record(number))
        recorder.work()
        assert "locked" in problems.current()["database"]
    recorder.work()
    messages = [json.loads(text) for _, text in store.undelivered("mqtt", 0)]
    sent = [(message["type"], message["after"]["person"]) for message in messages]
    assert sent == [("new", 1), ("new", 2), ("new", 3), ("end", 2)]
    assert list(problems.current()) == ["lost"]
    assert recorder.lost == 2
