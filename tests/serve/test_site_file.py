import re
import socket

import pytest
from tests.video import rtsp
from tests.video.scenes import SIZE, read_drawn

from geovis_edge.errors import GeoVisError, InputError
from geovis_edge.runtime.recognizer import Recognizer
from geovis_edge.serve import read_site

DOOR = '[cameras.door]\nsource = "empty.jsonl"\n'
BROKER = 'mqtt.host = "127.0.0.1"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[cameras.door", "not valid TOML"),
        pytest.param("a = " + "[" * 5000 + "]" * 5000, "nested too deeply", id="deep lists"),
        pytest.param("a" + ".a" * 2000 + " = 1", "nested too deeply", id="deep tables"),
        (DOOR + "zone = 1", "cameras.door.zone: unknown key"),
        (DOOR + 'timeout = "soon"', "cameras.door.timeout: Expected float, got str"),
        (DOOR + "max_gap = nan", "cameras.door.max_gap: Expected float >= 0"),
        (DOOR + "zones = 4", "cameras.door.zones: expected a path"),
        (DOOR + 'topic = "t"', "cameras.door: needs either a source"),
        (DOOR + "size = [4, 3]", "cameras.door: size does not go with a source"),
        ('[cameras.door]\ntopic = "t"', "cameras.door.topic: needs an [mqtt] table"),
        (BROKER + '[cameras.a]\ntopic = "t/#"', "cameras.a: topic must be one topic"),
        (BROKER + 'cameras.a = {topic="t", skeleton="coco", size=[4, 3]}', "unknown skeleton"),
        ("mqtt.port = 1\n" + DOOR, "mqtt.host: is missing"),
        ('mqtt.host = "mqtt://localhost"\n' + DOOR, "mqtt: host must be a name"),
        ('http.host = "0.0.0.0"\n' + DOOR, "http: other machines can reach"),
        ('http.token = "short"\n' + DOOR, "http.token: Expected str of length >= 16"),
        ('webhook.url = "ftp://localhost"\n' + DOOR, "webhook: url must be an http"),
        ('webhook.url = "http://me:hunter2@localhost"\n' + DOOR, "webhook: url must not hold"),
        ("database.retain_days = 0\n" + DOOR, "database.retain_days: Expected float > 0"),
        ('cameras.a.source = "rtsp://{GEOVIS_UNSET}"', "cameras.a.source: the environment"),
    ],
)
def test_a_mistake_in_the_file_is_named_by_its_key(write_site, text, message):
    with pytest.raises(InputError, match=rf"site\.toml: .*{re.escape(message)}") as caught:
        read_site(write_site(text))
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (DOOR + 'zones = "none.json"', "cameras.door.zones: "),
        (DOOR + 'still = "none.jpg"', "cameras.door.still: there is no file"),
        (DOOR + 'labels = ["usnig"]', 'cameras.door.labels: the model has no label "usnig"'),
        (DOOR + 'appearance = "mobilnet"', "cameras.door.appearance: there is no file"),
        ('cameras.door.source = "none.mp4"', "cameras.door.source: expected a URL"),
        (BROKER + 'cameras.a = {topic="t", skeleton=["toe"], size=[4, 3]}', "cameras.a.skeleton: "),
        (BROKER + 'mqtt.tls_ca_certs = "zones.json"\n' + DOOR, "mqtt.tls_ca_certs: "),
        ('database.path = "zones.json"\n' + DOOR, "database.path: cannot use"),
    ],
)
def test_a_mistake_in_what_the_file_names_is_found_at_the_start(start, text, message):
    with pytest.raises(GeoVisError, match=re.escape(message)):
        start(text)


def test_a_missing_model_a_taken_port_and_a_taken_database_are_named(start):
    with pytest.raises(GeoVisError, match=r"cameras\.door\.model: no model"):
        start(DOOR + 'model = "none.onnx"', load=Recognizer)
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="http: "):
        start(f"http.port = {taken.getsockname()[1]}\n{DOOR}")
    start(DOOR)
    with pytest.raises(InputError, match="another service is using"):
        start(DOOR)


def test_the_examples_in_the_docs_and_for_compose_are_sound(pytestconfig, tmp_path, monkeypatch):
    root = pytestconfig.rootpath
    examples = re.findall(r"(?s)```toml[^\n]*\n(.*?)```", (root / "docs/serve.md").read_text())
    assert examples
    for text in (*examples, (root / "export/site.toml").read_text()):
        for variable in re.findall(r"GEOVIS_\w+", text):
            monkeypatch.setenv(variable, "correct-horse-battery")
        (tmp_path / "site.toml").write_text(text)
        assert read_site(tmp_path / "site.toml").mqtt.password == "correct-horse-battery"


def test_secrets_come_from_the_environment_and_paths_start_at_the_file(
    write_site, tmp_path, monkeypatch
):
    monkeypatch.setenv("GEOVIS_SECRET", 'hunter2"\\{GEOVIS_PORT}')
    monkeypatch.setenv("GEOVIS_PORT", "8883")
    login = 'mqtt.user = "me"\nmqtt.password = "${GEOVIS_SECRET}"\nmqtt.port = "{GEOVIS_PORT}"\n'
    file = write_site(BROKER + login + DOOR + 'model = "own.onnx"\n[cameras.webcam]\nsource = 0')
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    site = read_site(file)
    assert (site.mqtt.password, site.mqtt.port) == ('hunter2"\\{GEOVIS_PORT}', 8883)
    assert site.database.path == tmp_path / "geovis.db"
    assert site.cameras["door"].source == str(tmp_path / "empty.jsonl")
    assert site.cameras["door"].model == str(tmp_path / "own.onnx")
    assert (site.cameras["webcam"].source, site.cameras["webcam"].model) == (0, "lobby")
    assert site.http.host == "127.0.0.1"
    assert "hunter2" not in repr(site)


def test_a_camera_whose_password_has_a_hash_connects(
    write_site, tmp_path, require, cleanup, monkeypatch
):
    require(rtsp.MEDIAMTX, "mediamtx is missing; run .ci/install-servers")
    monkeypatch.setenv("GEOVIS_P", "hun#ter2")
    monkeypatch.setattr(rtsp, "PASSWORD", "hun#ter2")
    camera = rtsp.LoopbackCamera(tmp_path)
    source = camera.url.replace("hun#ter2", "${GEOVIS_P}")
    camera.url = camera.url.replace("#", "%23")  # For the publisher.
    camera.start()
    cleanup.callback(camera.stop)
    site = read_site(write_site(f'cameras.door.source = "{source}"'))
    tracks = read_drawn(site.cameras["door"].source)
    cleanup.callback(tracks.close)
    assert tracks.size == SIZE
