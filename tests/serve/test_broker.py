import subprocess

import pytest
import trustme
from tests.serve.peers import ask, events_of, eventually
from tests.serve.stand_in import AT_ATM, HEADER, ZONES, lines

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
    assert events_of(service.url) == [message["after"] for message in peer.messages[::-2]]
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
    eventually(lambda: len(later.heard) == 4)
    assert {payload for _, payload in later.heard} == {b"offline", b"OFF"}


def test_names_stay_one_level_and_zones_that_are_gone_are_cleared(start, broker, peer):
    peer.publish("geovis/old/till/in_use", "ON", retain=True)
    peer.publish("geovis/old/notes", "kept", retain=True)
    service = start('[cameras."a/b+"]\nsource = "empty.jsonl"\nzones = "zones.json"', broker)
    eventually(lambda: peer.history("old/till/in_use") == ["ON", "OFF", ""])
    zones = [ZONES[0], {**ZONES[1], "name": "#é\0 50%"}]
    assert ask(service.url, "/api/zones", "PUT", {"zones": zones}, camera="a/b+").status == 200
    eventually(lambda: peer.state("a%2Fb%2B/%23é%00 50%25/in_use") == "OFF")
    assert peer.history("a%2Fb%2B/desk/in_use")[-2:] == ["OFF", ""]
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
    peer.publish("in/door", VISIT)
    eventually(lambda: len(peer.messages) == 2)
