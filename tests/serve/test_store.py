import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from tests.serve.stand_in import record

from geovis_edge.errors import InputError
from geovis_edge.serve.history import store as store_module
from geovis_edge.serve.history.store import MIGRATIONS, Query, Store

RELEASED = Path(__file__).parents[1] / "released" / "0.1.0"
OPEN = {"end_time": None, "end_reason": None}


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "events.db", ["mqtt"])) as store:
        yield store


def people(store, **query):
    return [found.person for found in store.find(Query(**query))[0]]


def execute(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def test_a_start_and_an_end_are_one_event_and_two_messages(store):
    ended = record(1, person=2**70, target=7)
    store.write([record(1, **OPEN), record(1, **OPEN, last_seen=1020.0), ended, ended])
    assert store.find(Query()) == ([ended], None)
    messages = store.undelivered("mqtt", 0)
    assert [json.loads(text)["type"] for _, text in messages] == ["new", "end"]
    store.mark_delivered("mqtt", messages[0][0])
    assert store.undelivered("mqtt", 0) == messages[1:]


def test_filters_take_names_as_text_and_pages_miss_nothing(store):
    odd = "x' OR '1'='1"
    store.write([*map(record, range(5)), record(5, camera=odd, target=7, label="100%")])
    assert people(store, camera=odd) == people(store, target="7") == [5]
    assert people(store, label="%") == []
    assert people(store, after=1001, before=1003) == [2, 1]
    _, cursor = store.find(Query(limit=4))
    assert people(store, cursor=cursor) == [1, 0]
    assert store.find(Query(limit=6))[1] is None


def test_age_spares_the_undelivered_and_the_count_does_not(store):
    store.write([record(0, **OPEN), *map(record, range(1, 6))])
    store.mark_delivered("mqtt", 2)
    assert store.delete_ended_before(9999) == 1
    assert people(store) == [5, 4, 3, 2, 0]
    assert store.keep_newest(2) == 2
    assert people(store) == [5, 4, 0]
    assert store.backlog("mqtt") == 2


def test_a_receiver_that_is_no_longer_set_keeps_nothing_back(store, tmp_path):
    store.write([record(1)])
    with closing(Store(tmp_path / "events.db")) as without:
        assert without.delete_ended_before(9999) == 1
    assert store.backlog("mqtt") == 0


def test_a_database_of_version_1_opens_now_and_after_a_further_step(tmp_path, monkeypatch):
    path = tmp_path / "old.db"
    execute(path, (RELEASED / "events.sql").read_text())
    for steps in (MIGRATIONS, (*MIGRATIONS, "ALTER TABLE events ADD COLUMN note TEXT;")):
        monkeypatch.setattr(store_module, "MIGRATIONS", steps)
        with closing(Store(path, ["mqtt"])) as store:
            assert store.find(Query())[0] == [record(2, **OPEN), record(1)]
            assert store.open_events() == [record(2, **OPEN)]
            assert store.backlog("mqtt") == 2
        with closing(sqlite3.connect(path)) as database:
            assert database.execute("PRAGMA user_version").fetchone() == (len(steps),)


def test_a_newer_or_foreign_database_is_refused_and_left_alone(store, tmp_path):
    execute(tmp_path / "events.db", "PRAGMA user_version = 99")
    execute(tmp_path / "other.db", "CREATE TABLE events (x)")
    for name, message in {"events.db": "schema version 99", "other.db": "another program"}.items():
        before = (tmp_path / name).read_bytes()
        with pytest.raises(InputError, match=message):
            Store(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before
