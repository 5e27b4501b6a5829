import io
import subprocess
import sys
from functools import partial

from PIL import Image
from tests.serve.peers import ask, events_of, eventually
from tests.video.rtsp import MEDIAMTX, PASSWORD, LoopbackCamera
from tests.video.scenes import SIZE, ColourDetector, ColourPose

from geovis_edge.serve.cameras import feed
from geovis_edge.video import read_video


def test_a_network_camera_that_starts_late_and_stalls(
    start, require, cleanup, tmp_path, monkeypatch, caplog
):
    require(MEDIAMTX, "mediamtx is missing; run .ci/install-servers")
    drawn = partial(read_video, detector=ColourDetector(), pose=ColourPose())
    monkeypatch.setattr(feed, "read_video", lambda source, rate, **_: drawn(source, rate=rate))
    camera = LoopbackCamera(tmp_path)
    service = start(
        f'[cameras.door]\nsource = "{camera.url}"\nzones = "zones.json"\n'
        "min_duration = 0\ntimeout = 1.5"
    )
    url, door = service.url, service.cameras["door"]
    eventually(lambda: "cannot read rtsp://***@" in str(ask(url, "/api/status").json["problems"]))
    camera.start()
    cleanup.callback(camera.stop)
    eventually(lambda: any(door.in_use.values()))
    assert Image.open(io.BytesIO(ask(url, "/api/picture", camera="door").body)).size == SIZE

    camera.stalled = True
    eventually(lambda: not door.online and not any(door.in_use.values()))
    eventually(lambda: {event["end_reason"] for event in events_of(url)} == {"offline"})
    camera.stalled = False
    eventually(lambda: door.online)
    assert PASSWORD not in caplog.text + ask(url, "/api/status").body.decode()
    assert not any(b"JFIF" in file.read_bytes() for file in tmp_path.rglob("*.*"))


def test_only_a_video_source_needs_the_video_extra(write_site, pytestconfig):
    script = (
        "import sys; sys.modules.update(av=None, PIL=None, onnxruntime=None)\n"
        "from tests.serve.stand_in import load_model\n"
        "from geovis_edge.serve import Service, read_site\n"
        "with Service(read_site(sys.argv[1]), load_model): pass"
    )
    site = write_site('cameras.a.source = "empty.jsonl"\ncameras.b.source = "rtsp://127.0.0.1:1/b"')
    command = [sys.executable, "-c", script, site]
    run = subprocess.run(command, capture_output=True, text=True, cwd=pytestconfig.rootpath)
    assert "cameras.b.source: av is not installed" in run.stderr
    assert "geovis-edge[video]" in run.stderr
