import stat

import pytest
from tests.serve.mosquitto import free_port
from tests.serve.peers import ask, events_of, eventually
from tests.serve.stand_in import AT_ATM, HEADER, ZONES, lines

from geovis_edge.serve import read_site
from geovis_edge.serve.cameras.feed import Feed

DOOR = '# By the lift.\n[cameras.door]\nsource = "empty.jsonl"  # For now.\ntimeout = 9\n'
HOST = f"127.0.0.1:{free_port()}"


@pytest.fixture
def unplugged(monkeypatch):
    """No camera is connected to."""
    monkeypatch.setattr(Feed, "run", lambda *_: None)


def form_of(url, name):
    """The form as the page gets it, and the header that names its version."""
    [form] = ask(url, "/api/setup", camera=name).json["cameras"]
    return form, {"If-Match": form.pop("version")}


def change(url, camera, **changes):
    form, version = form_of(url, camera)
    return ask(url, "/api/camera", "PUT", form | changes, version, camera=camera)


def test_a_topic_is_added_given_a_rule_renamed_and_removed(start, broker, peer, tmp_path):
    service, file = start(DOOR, broker), tmp_path / "site.toml"
    url, before = service.url, file.read_text()
    assert ask(url, "/api/camera", "POST", {"name": "a/b", "topic": "tracks"}).status == 200
    assert ask(url, "/api/zones", "PUT", {"zones": ZONES}, camera="a/b").status == 200
    rule = {"name": "any", "target": "atm", "for": 1}
    assert change(url, "a/b", name="yard", rules=[rule], model_rules=False).status == 200
    assert list(service.cameras) == ["door", "yard"]
    assert read_site(file).cameras == service.site.cameras
    assert "for = 1\n" in file.read_text()

    def is_heard():
        peer.publish("tracks", [HEADER, *lines(0, 6, {7: AT_ATM})])
        return events_of(url)

    assert {(event["camera"], event["rule"]) for event in eventually(is_heard)} == {("yard", "any")}
    assert ask(url, "/api/camera", "DELETE", camera="yard").status == 200
    assert (list(service.cameras), file.read_text().strip()) == (["door"], before.strip())


def test_what_was_typed_into_the_file_meanwhile_is_kept_or_is_a_conflict(start, tmp_path):
    url, file = start(DOOR).url, tmp_path / "site.toml"
    form, version = form_of(url, "door")
    file.write_text(typed := file.read_text() + "frozen_after = 0  # Mine.\nrotate = 90\n")
    for method in ("PUT", "DELETE"):
        assert ask(url, "/api/camera", method, form, version, camera="door").status == 409
    assert change(url, "door", rotate=180).status == 200
    assert file.read_text() == typed.replace("rotate = 90", "rotate = 180")


def test_the_page_reaches_no_file_and_no_variable(start, tmp_path, monkeypatch, unplugged):
    monkeypatch.setenv("GEOVIS_SECRET", "hunter2")
    service, file = (
        start(f'mqtt = {{host = "127.0.0.1", port = {free_port()}}}\n{DOOR}'),
        tmp_path / "site.toml",
    )
    before, path = file.read_text(), str(tmp_path / "empty.jsonl")
    paths = [path, "empty.jsonl", f"file://{path}", f"concat:{path}", f"rtsp:{path}", "~", "0"]
    for changes, message in [
        *(({"source": source}, "must be a camera's URL") for source in paths),
        *(({key: path}, "unknown key") for key in ("zones", "still", "detector", "pose")),
        ({"model": "../lobby.onnx"}, "model must be one of"),
        ({"source": f"rtsp://{HOST}/{{GEOVIS_SECRET}}"}, "environment variable"),
        ({"source": None, "topic": "${GEOVIS_SECRET}"}, "environment variable"),
        ({"name": "a\nb"}, "line break"),
        ({"name": "door"}, "already a camera"),
        ({"rules": [{"name": "a", "label": "usnig"}]}, 'no label "usnig"'),
        ({"rules": [{"name": "a", "area": "queue"}]}, 'needs the area "queue"'),
        ({"rules": [{"name": "a", "hours": "late"}]}, "two times of day"),
    ]:
        form = {"name": "new", "source": f"rtsp://{HOST}/"} | changes
        answer = ask(service.url, "/api/camera", "POST", form)
        assert (answer.status, message in answer.json["error"]) == (400, True), answer
    assert (file.read_text(), list(service.cameras)) == (before, ["door"])


@pytest.mark.parametrize(
    "source",
    [
        f"rtsp://me:hunter2@{HOST}/a",
        f"rtsp://me:{{GEOVIS_SECRET}}@{HOST}/a",
        f"http://{HOST}/a?user=me&pwd=hunter2",
    ],
)
def test_a_password_never_comes_back_nor_goes_elsewhere(
    start, tmp_path, monkeypatch, unplugged, source
):
    monkeypatch.setenv("GEOVIS_SECRET", "hunter2")
    service, file = start(f'[cameras.door]\nsource = "{source}"\n'), tmp_path / "site.toml"
    url, shown = service.url, form_of(service.url, "door")[0]["source"]
    answers = [change(url, "door", rotate=90), ask(url, "/api/setup"), ask(url, "/api/status")]
    assert all(answer.status == 200 and b"hunter2" not in answer.body for answer in answers)
    assert source in file.read_text()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600

    moved = change(url, "door", source=shown.replace(HOST, "127.0.0.1:1"))
    assert (moved.status, "Type it again" in moved.json["error"]) == (400, True)
    change(url, "door", source="rtsp://***@127.0.0.1:1/a", user="you", password="{GEOVIS_SECRET}#")
    typed = "rtsp://you:%7BGEOVIS_SECRET%7D%23@127.0.0.1:1/a"
    assert read_site(file).cameras["door"].source == service.site.cameras["door"].source == typed


def test_nothing_changes_if_the_file_cannot_be_written(start, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(30, "Read-only file system")

    service = start(DOOR)
    monkeypatch.setattr("pathlib.Path.replace", refuse)
    answer = change(service.url, "door", name="gate")
    assert answer.status == 503
    assert answer.json["error"].endswith("cannot be written: Read-only file system.")
    assert list(service.cameras) == list(read_site(tmp_path / "site.toml").cameras) == ["door"]
