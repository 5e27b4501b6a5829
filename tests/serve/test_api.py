import csv
import json
import threading
from contextlib import closing

import pytest
from tests.serve.peers import ask, eventually, metrics_of
from tests.serve.stand_in import AT_ATM, CARD, HEADER, ZONES, lines, load_model, record

from geovis_edge.formats.zones import read_zones
from geovis_edge.runtime.recognizer import Recognizer
from geovis_edge.serve.history.store import Store
from geovis_edge.serve.web import api

DOOR = '[cameras.door]\nsource = "empty.jsonl"\nzones = "zones.json"\n'
TOKEN = "correct-horse-battery"


@pytest.fixture
def user(tmp_path):
    (tmp_path / "user.jsonl").write_text("\n".join([HEADER, *lines(0, 60, {7: AT_ATM})]))
    return 'source = "user.jsonl"\n'


def test_live_labels_metrics_and_health(start, user):
    url = start(f'[cameras."a\\"b"]\n{user}zones = "zones.json"').url
    eventually(lambda: ask(url, "/api/live").json[0]["in_use"] == ["atm"])
    [person] = ask(url, "/api/live", camera='a"b').json[0]["people"]
    assert (person["id"], len(person["keypoints"])) == (7, 17)
    assert (person["guess"]["label"], person["guess"]["target"]) == ("using", "atm")
    assert ask(url, "/healthz").json == {"status": "ok"}
    samples = metrics_of(url)
    assert (
        samples["geovis_camera_online", 'a"b'] == samples["geovis_zone_in_use", 'a"b', "atm"] == 1
    )
    assert samples["geovis_frames_total", 'a"b', "decided"] > 0
    assert samples["geovis_decision_seconds_count",] > 0


def test_a_stuck_model_holds_up_no_camera_of_another(start, user, cleanup):
    entered, release = threading.Event(), threading.Event()

    def stuck(_):
        entered.set()
        release.wait()
        return [[]] * 5

    def load(name):
        return Recognizer.from_function(CARD, stuck, name) if name == "stuck" else load_model(name)

    service = start(f'[cameras.a]\n{user}model = "stuck"\n[cameras.b]\n{user}', load=load)
    cleanup.callback(release.set)
    assert entered.wait(20)
    eventually(lambda: service.cameras["b"].frames > 5)
    assert service.cameras["a"].frames == 0


def test_the_csv_holds_every_page_and_no_formula(start, tmp_path):
    with closing(Store(tmp_path / "geovis.db")) as store:
        store.write(record(n, start_time=4e9, target="=1+1") for n in range(2100))
        store.write([record(9999, start_time=4e9, camera="yard")])
    text = ask(start(DOOR).url, "/api/events.csv", camera="door").body.decode("utf-8-sig")
    rows = list(csv.DictReader(text.splitlines()))
    assert [row["person"] for row in rows] == [str(n) for n in reversed(range(2100))]
    assert (rows[0]["target"], rows[0]["seconds"]) == ("'=1+1", "10.0")
    assert rows[0]["start"] == "2096-10-02T07:06:40.000+00:00"


def test_saved_zones_take_effect_and_outlast_a_restart(start, user, tmp_path):
    site = f'[cameras."../door"]\n{user}'
    service, till = start(site), [{**ZONES[0], "name": "till"}]
    assert ask(service.url, "/api/zones", "PUT", {"zones": till}, camera="../door").status == 200
    eventually(lambda: ask(service.url, "/api/live").json[0]["in_use"] == ["till"])
    service.__exit__()
    assert [zone.name for zone in read_zones(tmp_path / "zones" / "..%2Fdoor.json")] == ["till"]
    assert ask(start(site).url, "/api/zones", camera="../door").json == {"zones": till}


def test_bad_requests_are_explained_and_change_nothing(start, tmp_path):
    (tmp_path / "drawn.json").write_text(json.dumps({"zones": ZONES, "note": "mine"}))
    (tmp_path / "shared.json").write_text(json.dumps({"zones": ZONES}))
    others = {"a": "shared.json", "b": "shared.json", "c": "drawn.json"}
    tables = (f'[cameras.{n}]\nsource = "empty.jsonl"\nzones = "{f}"\n' for n, f in others.items())
    url = start(DOOR + "".join(tables)).url
    for camera, body, status, message in [
        ("door", b"{", 400, "truncated"),
        ("door", {"zones": [{"name": "a", "box": [0, 0, 640, 480]}]}, 400, "fractions"),
        ("door", {"zones": ZONES + ZONES[:1]}, 400, 'two zones are named "atm"'),
        ("door", {"zones": [{**ZONES[0], "name": "a" * 300}]}, 400, "256 characters"),
        ("door", b" " * (1 + (1 << 20)), 413, "may have"),
        ("door", b'{"a": ' + b"[" * 100_000, 400, "nested too deeply"),
        ("yard", {"zones": []}, 404, 'no camera "yard"'),
        ("a", {"zones": []}, 400, "other cameras share"),
        ("c", {"zones": []}, 400, "more than zones"),
    ]:
        answer = ask(url, "/api/zones", "PUT", body, camera=camera)
        assert (answer.status, message in answer.json["error"]) == (status, True), answer
    assert all(camera["zones"] == ZONES for camera in ask(url, "/api/status").json["cameras"])
    assert all(json.loads(f.read_text())["zones"] == ZONES for f in tmp_path.glob("*.json"))
    for query in ({"after": "noon"}, {"limit": 0}, {"cursor": 2**70}, {"camra": "door"}):
        assert ask(url, "/api/events", **query).status == 400


def test_a_zones_file_that_is_edited_takes_effect_and_is_not_saved_over(start, user, tmp_path):
    service = start(f'[cameras.door]\n{user}zones = "zones.json"')
    url, file, till = service.url, tmp_path / "zones.json", [{**ZONES[0], "name": "till"}]
    floor = [{"name": "floor", "polygon": [[0, 0], [1, 0], [1, 1]]}]

    def save(headers=()):
        return ask(url, "/api/zones", "PUT", {"zones": ZONES}, headers, camera="door")

    def version():
        return {"If-Match": ask(url, "/api/zones", camera="door").headers["ETag"]}

    first = version()
    file.write_text(json.dumps({"zones": till, "areas": floor}))
    eventually(lambda: ask(url, "/api/live").json[0]["in_use"] == ["till"])
    assert save(first).status == 409
    assert save(version()).json == json.loads(file.read_text()) == {"zones": ZONES, "areas": floor}

    file.write_text('{"zones": [')
    eventually(lambda: 'zones of "door"' in service.problems.current())
    assert (save().status, file.read_text()) == (400, '{"zones": [')
    assert ask(url, "/api/zones", camera="door").json["zones"] == ZONES
    file.write_text(json.dumps({"zones": till}))
    eventually(lambda: not service.problems.current())


@pytest.fixture
def every_request(monkeypatch):
    """The path and method of every route but the page's files and /healthz, once a service runs."""
    found, make = [], api.Starlette

    def spy(routes, **options):
        kept = (r for r in routes if r.endpoint is not api._page_file and r.path != "/healthz")
        found.extend((route.path, method) for route in kept for method in route.methods)
        return make(routes=routes, **options)

    monkeypatch.setattr(api, "Starlette", spy)
    return found


def statuses(url, requests, headers):
    assert ("/api/camera", "DELETE") in requests
    return {ask(url, *request, headers=headers, camera="door").status for request in requests}


def test_requests_from_other_sites_are_refused(start, every_request):
    url = start(DOOR).url
    for headers in [
        {"Host": "shop.example"},
        {"Host": "localhost.shop.example"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ]:
        assert statuses(url, every_request, headers) == {403}
    assert ask(url, "/api/zones", headers={"Origin": url}, camera="door").json["zones"] == ZONES


def test_a_token_guards_all_but_the_page_and_the_health(start, every_request):
    url = start(f'http.port = 0\nhttp.token = "{TOKEN}"\n{DOOR}').url
    for given in ("", TOKEN[:-1], "é"):
        assert statuses(url, every_request, {"Authorization": f"Bearer {given}"}) == {401}
    right = {"Authorization": f"Bearer {TOKEN}", "Host": "box.example"}
    for path in ("/api/status", "/api/live", "/api/events", "/api/events.csv", "/metrics"):
        assert ask(url, path, headers=right).status == 200
    assert ask(url, "/healthz").status == 200
    assert "frame-ancestors 'none'" in ask(url, "/").headers["Content-Security-Policy"]
