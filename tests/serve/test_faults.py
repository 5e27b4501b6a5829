"""The service as a process, under outages, kills and a full disk.

`python -m benchmarks.serve faults` sets the variables below to their full values.
"""

import itertools
import os
import random
import resource
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager

import pytest
from tests.serve.mosquitto import free_port
from tests.serve.peers import ask, events_of, eventually, metrics_of
from tests.serve.stand_in import AT_ATM, AT_DESK, HEADER, line

from geovis_edge.serve.history.store import Store

OUTAGE_SECONDS = float(os.environ.get("GEOVIS_TEST_OUTAGE_SECONDS", "2"))
KILLS = int(os.environ.get("GEOVIS_TEST_KILLS", "3"))
DOOR = (
    '[cameras.door]\nzones = "zones.json"\nmin_duration = 0\nmax_gap = 0\nevidence = "pictures"\n'
)


def busy_frame(step):
    """One person never leaves the desk, and the ATM has a new one every half second."""
    at_atm = {step // 5: AT_ATM} if step % 5 < 3 else {}
    return line(step / 10, {"clerk": AT_DESK, **at_atm})


@pytest.fixture
def busy_topic(peer, cleanup):
    """Frames come at five times their pace."""
    stopping = threading.Event()

    def publish():
        for step in itertools.count():
            peer.client.publish("in/door", busy_frame(step))
            if stopping.wait(0.02):
                return

    peer.publish("in/door", HEADER, retain=True)
    threading.Thread(target=publish, daemon=True).start()
    cleanup.callback(stopping.set)
    return DOOR + 'topic = "in/door"'


@pytest.fixture
def launch(write_site, broker, receiver, busy_topic, cleanup, pytestconfig):
    port = free_port()
    site = write_site(f'http.port = {port}\nwebhook.url = "{receiver.url}"\n{busy_topic}', broker)

    def launch(**options):
        command = [sys.executable, "-m", "tests.serve.stand_in", site]
        process = subprocess.Popen(
            command, stderr=subprocess.PIPE, cwd=pytestconfig.rootpath, **options
        )
        cleanup.enter_context(process)
        cleanup.callback(process.kill)
        assert any(b"Serving on" in text for text in process.stderr)
        return process, f"http://127.0.0.1:{port}"

    return launch


def stored(folder):
    """Each event's end_reason, read from a copy so that any repair is left to the service."""
    copy = folder / "copy"
    shutil.rmtree(copy, ignore_errors=True)
    copy.mkdir()
    for file in folder.glob("geovis.db*"):
        shutil.copy(file, copy)
    with closing(sqlite3.connect(copy / "geovis.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        sizes = (
            "SELECT total(length(data)) = (SELECT total(bytes) FROM evidence_sizes) FROM evidence"
        )
        assert database.execute(sizes).fetchall() == [(1,)]
        rows = "SELECT id, json_extract(json, '$.end_reason') FROM events ORDER BY number"
        return dict(database.execute(rows))


def without_replay(folder):
    with closing(sqlite3.connect(folder / "geovis.db")) as database:
        rows = database.execute("SELECT id FROM events EXCEPT SELECT event_id FROM evidence")
        return {id for (id,) in rows}


def told(receiver):
    """The messages, without repeats."""
    return list(dict.fromkeys((m["type"], m["after"]["id"]) for m in receiver.messages))


def waiting(url):
    """How many messages wait for each of their takers, as Prometheus is told."""
    return {key[1]: n for key, n in metrics_of(url).items() if key[0] == "geovis_messages_waiting"}


def assert_all_arrived_in_order(events, peer, receiver):
    eventually(lambda: len(told(peer)) == len(told(receiver)) == 2 * len(events))
    messages = told(peer)
    assert messages == told(receiver)
    assert [id for kind, id in messages if kind == "new"] == list(events)
    assert all(messages.index(("new", id)) < messages.index(("end", id)) for id in events)
    assert None not in events.values()
    print(f"{len(events)} events, {len(receiver.messages) - len(messages)} repeats at the webhook")


def test_every_event_arrives_after_an_outage(start, broker, peer, receiver, tmp_path, caplog):
    (tmp_path / "busy.jsonl").write_text("\n".join([HEADER, *map(busy_frame, range(2000))]))
    broker.stop()
    receiver.answers = [500, 302]
    service = start(f'webhook.url = "{receiver.url}"\n{DOOR}source = "busy.jsonl"', broker)
    eventually(lambda: "mqtt" in service.problems.current())
    broker.start()
    eventually(lambda: peer.messages and receiver.messages)

    broker.stop()
    receiver.stop()
    before = len(events_of(service.url))
    time.sleep(OUTAGE_SECONDS)
    eventually(lambda: {"mqtt", "webhook delivery"} <= service.problems.current().keys())
    assert len(events_of(service.url)) >= before + OUTAGE_SECONDS
    assert ask(service.url, "/healthz").json == {"status": "degraded"}
    broker.start()
    receiver.start()

    eventually(lambda: not service.problems.current())
    eventually(lambda: peer.state("available") == "online")
    service.__exit__()
    assert_all_arrived_in_order(stored(tmp_path), peer, receiver)
    assert not without_replay(tmp_path)
    assert "hunter2" not in caplog.text


def test_kills_lose_no_stored_event_and_leave_none_open(launch, peer, receiver, tmp_path):
    moments, known, left_open = random.Random(0), {}, set()
    for kill in range(KILLS):
        process, url = launch()
        if kill % 4 != 1:  # The others hit the start, and the ending of open events.
            eventually(lambda: len(events_of(url)) > len(known))  # noqa: B023
        time.sleep(moments.uniform(0, 0.2 if kill % 4 == 1 else 1))
        process.kill()
        process.wait()
        events = stored(tmp_path)
        assert list(events)[: len(known)] == list(known)
        assert {id for _, id in told(peer) + told(receiver)} <= events.keys()
        left_open |= {id for id, reason in events.items() if reason is None}
        known = events
        eventually(lambda: peer.state("available") == "offline")

    process, url = launch()
    eventually(lambda: len(events_of(url)) > len(known))
    with_replay = {id for id in known if ask(url, "/api/replay", id=id).status == 200}
    process.terminate()
    assert process.wait(20) == 0
    events = stored(tmp_path)
    assert left_open
    assert {id for id, reason in events.items() if reason == "interrupted"} == left_open
    assert_all_arrived_in_order(events, peer, receiver)
    # A kill may come between an event and its replay, but spoils none that was stored.
    assert not without_replay(tmp_path) - known.keys()
    assert with_replay
    assert not with_replay & without_replay(tmp_path)
    eventually(lambda: peer.state("door/desk/in_use") == "OFF")


@contextmanager
def writes_fail(process, url, database, past):
    """The kernel fails each write of the process past that many bytes of a file."""
    if not hasattr(resource, "prlimit"):
        pytest.skip("needs Linux's prlimit")
    room = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
    with closing(sqlite3.connect(database, timeout=30)) as other:
        other.execute("BEGIN IMMEDIATE")  # So that the limit begins between two commits.
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (past, room[1]))
    eventually(lambda: ask(url, "/healthz").status == 503)
    assert "size limit is reached" in ask(url, "/api/status").json["problems"]["database"]
    yield
    assert ask(url, "/api/live").json[0]["online"]
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, room)
    eventually(lambda: ask(url, "/healthz").json == {"status": "ok"})


def assert_nothing_was_lost(process, url, peer, receiver, folder, held=0):
    people = [event["person"] for event in events_of(url)[::-1] if event["target"] == "atm"]
    assert len(people) > held + 5
    assert people == list(range(people[0], people[-1] + 1))
    process.terminate()
    assert process.wait(20) == 0
    assert_all_arrived_in_order(stored(folder), peer, receiver)
    assert len(receiver.messages) == len(told(receiver))
    assert not without_replay(folder)


def test_a_full_disk_is_reported_and_loses_nothing(launch, peer, receiver, tmp_path):
    process, url = launch()
    eventually(lambda: receiver.messages)
    with writes_fail(process, url, tmp_path / "geovis.db", past=0):
        held = len(events_of(url))
        time.sleep(1.5)
        eventually(lambda: waiting(url)["database"] > 20)
        assert len(events_of(url)) == held
    assert_nothing_was_lost(process, url, peer, receiver, tmp_path, held)


def test_a_disk_that_fails_within_a_commit_loses_nothing(launch, peer, receiver, tmp_path):
    process, url = launch()
    eventually(lambda: receiver.messages)
    # The limit lies a few commits ahead, and within a page of the log.
    past = (tmp_path / "geovis.db-wal").stat().st_size + 200_001
    with writes_fail(process, url, tmp_path / "geovis.db", past):
        for path in ("/api/events", "/api/events.csv"):
            answer = ask(url, path)
            assert answer.status == 200
        eventually(lambda: waiting(url)["database"] > 20)
    assert_nothing_was_lost(process, url, peer, receiver, tmp_path)


def test_a_reader_of_the_database_holds_nothing_up(launch, peer, receiver, tmp_path):
    process, url = launch()
    with closing(sqlite3.connect(tmp_path / "geovis.db")) as other:
        other.execute("BEGIN")
        [(seen,)] = other.execute("SELECT count(*) FROM events")
        eventually(lambda: len(receiver.messages) > 2 * seen + 16)
        assert "database" not in ask(url, "/api/status").json["problems"]
        assert_nothing_was_lost(process, url, peer, receiver, tmp_path)
        assert other.execute("SELECT count(*) FROM events").fetchall() == [(seen,)]


def test_a_service_starts_on_a_full_disk_and_fails_a_stop_that_loses_events(launch, tmp_path):
    Store(tmp_path / "geovis.db").close()
    no_room = 0, resource.getrlimit(resource.RLIMIT_FSIZE)[1]
    process, url = launch(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, no_room))
    eventually(lambda: waiting(url)["database"] and ask(url, "/healthz").status == 503)
    process.terminate()
    assert process.wait(20) != 0
    assert b"of events are lost: cannot" in process.stderr.read()
