import json
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import asdict
from tests.serve.stand_in import record

from geovis_edge.errors import InputError
from geovis_edge.serve.history import schema
from geovis_edge.serve.history.counts import CountQuery, count
from geovis_edge.serve.history.filters import Filter, Query
from geovis_edge.serve.history.store import Entry, Store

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
    assert store.find(Query()) == ([Entry(**asdict(ended))], None)
    messages = store.undelivered("mqtt", 0)
    assert [json.loads(message.text)["type"] for message in messages] == ["new", "end"]
    store.settle("mqtt", messages[0].number, {})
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
    store.settle("mqtt", 2, {})
    assert store.delete_older_than(0) == 1
    assert people(store) == [5, 4, 3, 2, 0]
    assert store.keep_newest(2) == (2, 2)
    assert people(store) == [5, 4, 0]
    assert store.backlog("mqtt") == 2


def test_a_receiver_that_is_no_longer_set_keeps_nothing_back(store, tmp_path):
    store.write([record(1)])
    with closing(Store(tmp_path / "events.db")) as without:
        assert without.delete_older_than(0) == 1
    assert store.backlog("mqtt") == 0


def test_any_filter_gives_what_a_search_by_hand_gives_whatever_the_clock_did(store):
    dice, marks = random.Random(0), {"true": True, "false": False, "none": None}
    names = {"camera": "ab", "rule": "rs", "label": ["l", None], "target": ["t", "u", None]}
    events = [
        record(n, start_time=dice.uniform(-9e3, 4e4), **{k: dice.choice(names[k]) for k in names})
        for n in range(300)
    ]
    store.write(events)
    marked = {event.id: dice.choice(["true", "false"]) for event in events[::7]}
    for id, mark in marked.items():
        store.mark(id, marks[mark])
    for _ in range(150):
        given = {
            key: dice.choice(names[key]) for key in dice.sample(list(names), dice.randrange(3))
        }
        after, mark = dice.uniform(-2e4, 4e4), dice.choice([None, *marks])
        query = Query(**given, after=after, before=after + 2e4, mark=mark, limit=20)
        assert [entry.id for page in store.pages(query) for entry in page] == [
            event.id
            for event in reversed(events)
            if all(value in (None, getattr(event, key)) for key, value in given.items())
            and after <= event.start_time < after + 2e4
            and mark in (None, marked.get(event.id, "none"))
        ]


def test_choices_keep_a_camera_that_is_gone(store):
    store.write([record(1, camera="old"), record(2, rule="queue", label=None, target=None)])
    assert store.choices(Filter()) == {
        "camera": ["door", "old"],
        "rule": ["queue", "using"],
        "label": ["using"],
        "target": ["atm"],
    }
    assert store.choices(Filter(camera="old"))["rule"] == ["using"]


def test_a_database_of_version_1_opens_now_and_after_a_further_step(tmp_path, monkeypatch):
    path, today = tmp_path / "old.db", schema.MIGRATIONS
    execute(path, (RELEASED / "events.sql").read_text())
    for steps in (today, (*today, "ALTER TABLE events ADD COLUMN note TEXT;")):
        monkeypatch.setattr(schema, "MIGRATIONS", steps)
        with closing(Store(path, ["mqtt"])) as store, store.reading() as database:
            found, _ = store.find(Query(rule="using", after=1000, before=1003))
            assert found == [Entry(**asdict(r)) for r in (record(2, **OPEN), record(1))]
            assert store.open_events() == [record(2, **OPEN)]
            assert store.backlog("mqtt") == 2
            assert [(c.count, c.total) for c in count(database, CountQuery())] == [(1, 10)]
            assert database.execute("PRAGMA user_version").fetchall() == [(len(steps),)]
            assert database.execute("PRAGMA foreign_key_check").fetchall() == []
    with closing(Store(path, ["mqtt"])) as store:
        store.write([record(2), record(3)])
        assert store.keep_newest(1) == (2, 3)


def test_version_1_keeps_its_ages_but_for_jumps_of_the_clock(tmp_path):
    execute(tmp_path / "old.db", (RELEASED / "events.sql").read_text())  # From 1970.
    with closing(sqlite3.connect(tmp_path / "old.db")) as database, database:
        for day in range(10):
            event = record(10 + day, start_time=1.8e9 + day * 86400)
            database.execute(
                "INSERT INTO events VALUES (NULL, ?, 'door', 'using', NULL, ?, ?, ?)",
                (event.id, event.start_time, event.end_time, json.dumps(asdict(event))),
            )
    with closing(Store(tmp_path / "old.db")) as store:
        assert store.delete_older_than(30 * 86400) == 0
        store.delete_older_than(2.5 * 86400)
        assert people(store) == [19, 18, 17, 2]


def test_an_upgrade_that_fails_changes_nothing(tmp_path, monkeypatch):
    execute(tmp_path / "old.db", (RELEASED / "events.sql").read_text())
    with closing(sqlite3.connect(tmp_path / "old.db")) as database:
        before = list(database.iterdump())
        monkeypatch.setattr(schema, "add_to_counts", lambda db, _: db.execute("nonsense"))
        with pytest.raises(InputError):
            Store(tmp_path / "old.db")
        assert list(database.iterdump()) == before


def test_a_newer_or_foreign_database_is_refused_and_left_alone(store, tmp_path):
    execute(tmp_path / "events.db", "PRAGMA user_version = 99")
    execute(tmp_path / "other.db", "CREATE TABLE events (x)")
    (tmp_path / "notes.db").write_text("Some notes. " * 100)
    for name, message in {
        "events.db": "schema version 99",
        "other.db": "another program",
        "notes.db": "it is not a database",
    }.items():
        before = (tmp_path / name).read_bytes()
        with pytest.raises(InputError, match=message):
            Store(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before
