import json
import re
import subprocess
import threading
from contextlib import closing, suppress
from unittest.mock import Mock

import pytest
import trustme
from paho.mqtt.enums import MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.publish import multiple
from tests.serve.mosquitto import FilterLimit
from tests.serve.peers import ask, events_of, eventually
from tests.serve.stand_in import AT_ATM, HEADER, ZONES, lines

from geovis_edge.serve.delivery.broker import Broker
from geovis_edge.serve.delivery.bulk_client import BulkSocket
from geovis_edge.serve.delivery.outbox import BadMessageError
from geovis_edge.serve.delivery.retained import Retained
from geovis_edge.serve.delivery.topics import Topics
from geovis_edge.serve.problems import Problems
from geovis_edge.serve.settings import Mqtt

DOOR = '[cameras.door]\ntopic = "in/door"\nzones = "zones.json"\n'
VISIT = [HEADER, *lines(0, 4, {7: AT_ATM}), *lines(4.1, 14)]


def test_tracks_come_in_and_events_and_states_go_out(start, broker, peer, receiver):
    peer.publish("in/door", HEADER, retain=True)
    hook = f'webhook = {{url = "{receiver.url}", headers.Authorization = "Bearer x"}}\n'
    service = start(hook + DOOR + "timeout = 2", broker)
    eventually(lambda: peer.state("available") == "online")
    peer.publish("in/door", VISIT[1:] + lines(14.1, 22, {8: AT_ATM}))
    eventually(lambda: len(peer.messages) == len(receiver.messages) == 4)

    assert peer.messages == receiver.messages
    told = [(m["type"], m["after"]["person"], m["after"]["end_reason"]) for m in peer.messages]
    assert told == [
        ("new", 7, None),
        ("end", 7, "finished"),
        ("new", 8, None),
        ("end", 8, "offline"),
    ]
    for listed, message in zip(events_of(service.url), peer.messages[::-2], strict=True):
        assert listed.items() > message["after"].items()
    eventually(lambda: peer.state("door/status") == "offline")
    eventually(lambda: peer.state("door/atm/in_use") == "OFF")
    assert peer.history("door/status") == ["offline", "online", "offline"]
    in_use = peer.history("door/atm/in_use")
    assert (in_use[:2], in_use[-1]) == (["OFF", "ON"], "OFF")
    assert peer.history("door/desk/in_use") == ["OFF"]
    path, headers = receiver.requests[0]
    assert (path, headers["Authorization"]) == ("/hook?key=hunter2", "Bearer x")


def test_a_restarted_broker_gets_every_state_again(start, broker, peer):
    names = [f"camera{number}" for number in range(12)]
    tables = (f'cameras.{n} = {{source = "empty.jsonl", zones = "zones.json"}}\n' for n in names)
    start("".join(tables), broker)
    eventually(lambda: all(peer.state(f"{name}/status") == "online" for name in names))
    broker.stop()
    peer.heard.clear()
    broker.start()
    eventually(lambda: peer.state("available") == "online")
    assert {peer.state(f"{name}/status") for name in names} == {"online"}
    assert {peer.state(f"{name}/desk/in_use") for name in names} == {"OFF"}


def test_a_stop_ends_and_delivers_open_events(start, broker, peer, subscribe):
    service = start(DOOR + "timeout = 60", broker)
    eventually(lambda: peer.state("available") == "online")
    peer.publish("in/door", [HEADER, *lines(0, 8, {7: AT_ATM})])
    eventually(lambda: peer.messages)
    service.__exit__()
    eventually(lambda: peer.state("available") == "offline")
    assert peer.messages[-1]["after"]["end_reason"] == "stopped"
    later = subscribe(broker.port)
    eventually(lambda: len(later.heard) == len({t for t, _ in peer.heard} - {"geovis/events"}))
    assert {payload for _, payload in later.heard} == {b"offline", b"OFF"}


def test_names_stay_one_level_and_zones_that_are_gone_are_cleared(start, broker, peer):
    peer.publish("geovis/old/till/in_use", "ON", retain=True)
    peer.publish("geovis/old/notes", "kept", retain=True)
    service = start('[cameras."a/b+"]\nsource = "empty.jsonl"\nzones = "zones.json"', broker)
    eventually(lambda: peer.history("old/till/in_use") == ["ON", "OFF", ""])
    zones = [ZONES[0], {**ZONES[1], "name": "#é\0 50%"}]
    assert ask(service.url, "/api/zones", "PUT", {"zones": zones}, camera="a/b+").status == 200
    eventually(lambda: peer.state("a%2Fb%2B/%23é%00 50%25/in_use") == "OFF")
    eventually(lambda: peer.history("a%2Fb%2B/desk/in_use")[-2:] == ["OFF", ""])
    assert peer.history("a%2Fb%2B/atm/in_use") == ["OFF"]
    assert peer.history("old/notes") == ["kept"]


def test_an_event_that_the_broker_refuses_is_kept(start_broker, start, subscribe, tmp_path):
    (tmp_path / "acl").write_text("topic deny geovis/events\ntopic #\n")
    broker = start_broker(f"allow_anonymous true\nacl_file {tmp_path / 'acl'}")
    peer, service = subscribe(broker.port), start(DOOR, broker)
    eventually(lambda: peer.state("available") == "online")
    peer.publish("in/door", VISIT)
    eventually(lambda: "Not authorized" in service.problems.current().get("mqtt delivery", ""))
    eventually(lambda: b'waiting{for="mqtt"} 2.0' in ask(service.url, "/metrics").body)


@pytest.mark.parametrize(
    ("password", "authority", "problem"),
    [
        ("hunter2", "ca.pem", None),
        ("hunter3", "ca.pem", "refused the connection: Not authorized"),
        ("hunter2", "stranger.pem", "CERTIFICATE_VERIFY_FAILED"),
    ],
)
def test_tls_and_login(start_broker, start, subscribe, tmp_path, password, authority, problem):
    ca = trustme.CA()
    ca.cert_pem.write_to_path(tmp_path / "ca.pem")
    trustme.CA().cert_pem.write_to_path(tmp_path / "stranger.pem")
    ca.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "both.pem")
    logins = tmp_path / "logins"
    subprocess.run(["mosquitto_passwd", "-c", "-b", logins, "me", "hunter2"], check=True)
    broker = start_broker(
        f"cafile {tmp_path}/ca.pem\ncertfile {tmp_path}/both.pem\nkeyfile {tmp_path}/both.pem\n"
        f"require_certificate true\npassword_file {logins}"
    )
    service = start(
        f'[mqtt]\nhost = "127.0.0.1"\nport = {broker.port}\nuser = "me"\npassword = "{password}"\n'
        f'tls_ca_certs = "{authority}"\ntls_client_cert = "both.pem"\n{DOOR}'
    )
    if problem:
        eventually(lambda: problem in service.problems.current().get("mqtt", ""))
        return

    def sign_in(client):
        client.tls_set(str(tmp_path / "ca.pem"), str(tmp_path / "both.pem"))
        client.username_pw_set("me", password)

    peer = subscribe(broker.port, sign_in)
    eventually(lambda: peer.state("available") == "online")
    peer.publish("in/door", [*VISIT, " " * 500_000])
    eventually(lambda: len(peer.messages) == 2)


@pytest.fixture
def connect(cleanup):
    """The service's connection alone, with its problems."""

    def connect(port, **settings):
        problems, stopping = Problems(), threading.Event()
        link = Broker(Mqtt("127.0.0.1", port, **settings), problems)
        thread = threading.Thread(target=link.run, args=[stopping])
        thread.start()
        cleanup.callback(thread.join)
        cleanup.callback(stopping.set)
        return link, problems

    return connect


def retained(peer, prefix):
    return {
        t: payload for t, payload in dict(peer.heard).items() if payload and t.startswith(prefix)
    }


def test_many_topics_are_subscribed_to_in_groups(start, broker, peer, cleanup):
    limited, names = cleanup.enter_context(closing(FilterLimit(broker))), "abcdefghijklmnopq"
    tables = (f'cameras.{n} = {{topic = "in/{n}", zones = "zones.json"}}\n' for n in names)
    service = start("".join(tables), limited)
    eventually(lambda: peer.state("available") == "online")
    for name in names:
        peer.publish(f"in/{name}", VISIT[:3])
    eventually(lambda: all(service.cameras[name].frames for name in names))


def test_listeners_come_and_go_while_connected(connect, broker, peer):
    link, _ = connect(broker.port)
    peer.publish("in/door", "header", retain=True)
    eventually(lambda: peer.state("available") == "online")
    first, second = {}, {}
    link.listen("in/door", first.__setitem__)
    eventually(lambda: first == {b"header": True})
    link.listen("in/door", second.__setitem__)
    link.unlisten("in/door", first.__setitem__)
    peer.publish("in/door", "frame")
    eventually(lambda: second == {b"header": True, b"frame": False})
    assert b"frame" not in first


def test_home_assistant_gets_a_device_for_each_camera_and_loses_what_is_gone(connect, broker, peer):
    [stale] = Topics(Mqtt("h", discovery=True)).discovery("old", "till", "in_use")
    [foreign] = Topics(Mqtt("h", topic_prefix="other", discovery=True)).discovery("a", "", "status")
    for topic in (stale, foreign):
        peer.publish(topic, "{}", retain=True)
    link, _ = connect(broker.port, discovery=True)
    link.show("Tür/1", True, {"a b": True, "a_b": False}, {"queue": 3}, {"fall": False})
    link.show("yard", False, {}, {}, {})
    eventually(lambda: len(found := retained(peer, "homeassistant/")) == 7 and stale not in found)
    eventually(lambda: len(retained(peer, "geovis/")) == 7)

    states, sensors = retained(peer, "geovis/"), {}
    for topic, payload in retained(peer, "homeassistant/").items():
        if topic != foreign:
            kind = re.fullmatch(r"homeassistant/(\w+)(/[\w-]+){2}/config", topic, re.ASCII)[1]
            config = json.loads(payload)
            needs = [states[each["topic"]] for each in config["availability"]]
            assert (set(needs), config["availability_mode"]) == ({b"online"}, "all")
            sensors[config["device"]["name"], config["name"]] = kind, states[config["state_topic"]]
    assert sensors == {
        ("Tür/1", "Online"): ("binary_sensor", b"online"),
        ("Tür/1", "a b in use"): ("binary_sensor", b"ON"),
        ("Tür/1", "a_b in use"): ("binary_sensor", b"OFF"),
        ("Tür/1", "queue people"): ("sensor", b"3"),
        ("Tür/1", "fall"): ("binary_sensor", b"OFF"),
        ("yard", "Online"): ("binary_sensor", b"offline"),
    }

    link.forget("Tür/1")
    eventually(lambda: len(retained(peer, "homeassistant/")) == len(retained(peer, "geovis/")) == 2)
    assert foreign in retained(peer, "homeassistant/")
    assert peer.history("Tür%2F1/queue/people")[-3:] == ["3", "0", ""]


def test_what_a_broker_will_not_take_is_named(connect, start_broker, subscribe, tmp_path):
    (tmp_path / "acl").write_text("topic geovis/#\ntopic read homeassistant/#\n")
    broker = start_broker(f"allow_anonymous true\nacl_file {tmp_path}/acl\nmax_packet_size 900")
    peer, (link, problems) = subscribe(broker.port), connect(broker.port, discovery=True)
    link.show("door", True, {}, {}, {})
    eventually(lambda: "refused homeassistant/" in problems.current().get("mqtt states", ""))
    link.show("yard", True, {}, {}, {})
    eventually(lambda: peer.state("yard/status") and list(problems.current()) == ["mqtt states"])
    with pytest.raises(BadMessageError, match="at most 900 bytes"):
        link.send(bytes(900))
    link.send(b"{}")
    eventually(lambda: peer.messages == [{}])


def test_states_do_not_pile_up_behind_a_slow_broker():
    topics = Topics(Mqtt("h"))
    waiting = Retained(topics)
    for people in range(5000):
        waiting.set("door", topics.states("door", True, {}, {"queue": people}, {}))
    taken = waiting.take(5000)
    assert len(taken) < 1100
    assert dict(taken) == {"geovis/door/status": "online", "geovis/door/queue/people": "4999"}


def test_a_message_comes_whole_without_its_properties(connect, broker, peer):
    (link, _), heard = connect(broker.port), {}
    link.listen("in/Tür", heard.__setitem__)
    eventually(lambda: peer.state("available") == "online")
    properties = Properties(PacketTypes.PUBLISH)
    properties.UserProperty = "note", "x" * 300
    payload = bytes(range(256)) * 9000
    message = {"topic": "in/Tür", "payload": payload, "qos": 1, "properties": properties}
    multiple([message], "127.0.0.1", broker.port, protocol=MQTTProtocolVersion.MQTTv5)
    eventually(lambda: heard == {payload: False})


def test_packets_may_be_split_anywhere():
    ping, acknowledgement = b"\xd0\x00", b"\x40\x02\x00\x07"
    long = b"\x31\xce\x01\x00\x01a\x02\x01\x01" + b"x" * 200
    stream = ping + long + acknowledgement + b"\x30\x04\x00\x01b\x00"
    splits = [[stream[:n], stream[n:]] for n in range(1, len(stream))]
    for blocks in [*splits, [bytes([byte]) for byte in stream]]:
        receive, rest = Mock(), b""
        link = BulkSocket(Mock(recv=Mock(side_effect=[*blocks, b""])), receive)
        while True:
            link._next_read = 0
            with suppress(BlockingIOError):
                if not (byte := link.recv(1)):
                    break
                rest += byte
        assert rest == ping + acknowledgement
        assert [c.args for c in receive.mock_calls] == [
            (b"a", b"x" * 200, True),
            (b"b", b"", False),
        ]
