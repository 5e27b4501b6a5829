import json
import sqlite3
import time
from contextlib import closing

import pytest
from tests.serve.stand_in import record

from geovis_edge.serve.history import recorder as recorder_module
from geovis_edge.serve.history.evidence import Evidence
from geovis_edge.serve.history.filters import Query
from geovis_edge.serve.history.recorder import Recorder
from geovis_edge.serve.history.store import Store
from geovis_edge.serve.problems import Problems
from geovis_edge.serve.settings import Database, Site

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
    database = Database(**settings)
    return Recorder(store, database, problems, lambda: None, Evidence(store, Site()))


def let_pass(monkeypatch, clock, seconds):
    read = getattr(time, clock)
    monkeypatch.setattr(time, clock, lambda: read() + seconds)


def ids(store):
    return [found.id for found in store.find(Query())[0]]


def test_an_event_left_open_ends_where_it_was_last_seen(store, problems):
    store.write([record(1, **OPEN, last_seen=1004.5)])
    recorder_for(store, problems).work()
    [ended], _ = store.find(Query())
    assert (ended.end_time, ended.end_reason) == (1004.5, "interrupted")


def test_ages_add_up_over_restarts_and_old_events_go_page_by_page(store, problems, monkeypatch):
    store.write(map(record, range(1500)))
    let_pass(monkeypatch, "monotonic", 1.5 * DAY)
    store.write([record(2000)])
    store.close()
    with closing(Store(store.path)) as again:
        let_pass(monkeypatch, "monotonic", DAY)
        recorder = recorder_for(again, problems, retain_days=2)
        recorder.work()
        recorder.work()
        assert ids(again) == ["event2000"]


@pytest.mark.parametrize("jump", [-3600, 400 * DAY, 57 * 365 * DAY])
def test_a_clock_that_jumps_deletes_nothing_even_after_a_restart(
    store, problems, monkeypatch, jump
):
    store.write([record(1, start_time=time.time())])
    recorder = recorder_for(store, problems)
    let_pass(monkeypatch, "time", jump)
    recorder.add(record(2, start_time=time.time()))
    recorder.work()
    assert f"jumped by {jump:+} s" in problems.current()["clock"]
    store.close()
    with closing(Store(store.path)) as again:
        let_pass(monkeypatch, "monotonic", 29 * DAY)
        recorder_for(again, problems).work()
        assert ids(again) == ["event2", "event1"]
        let_pass(monkeypatch, "monotonic", 2 * DAY)
        recorder_for(again, problems).work()
        assert ids(again) == []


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
        assert "another program has locked it" in problems.current()["database"]
    recorder.work()
    messages = [json.loads(message.text) for message in store.undelivered("mqtt", 0)]
    sent = [(message["type"], message["after"]["person"]) for message in messages]
    assert sent == [("new", 1), ("new", 2), ("new", 3), ("end", 2)]
    assert list(problems.current()) == ["lost"]
    assert recorder.lost == 2
