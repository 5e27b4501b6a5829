import hashlib
import threading
import time
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from geovis_edge.errors import InputError, ModelError
from geovis_edge.video import Networks, stages
from geovis_edge.video.models import store


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A folder that loopback serves in place of the makers' sites."""
    (folder := tmp_path / "mirror").mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("GEOVIS_MODELS_URL", f"http://127.0.0.1:{server.server_port}")
        yield folder
        server.shutdown()


def test_a_download_is_checked_and_kept_under_its_maker_s_name(mirror, tmp_path, monkeypatch):
    (mirror / "yolox_nano.onnx").write_bytes(b"right")
    with pytest.raises(ModelError, match="should have SHA-256 c789161e"):
        store.model_file("yolox-nano", tmp_path / "models")
    assert not list((tmp_path / "models").iterdir())
    recipe = store.RECIPES["yolox-nano"]
    weights = replace(recipe.weights, sha256=hashlib.sha256(b"right").hexdigest())
    monkeypatch.setitem(store.RECIPES, "yolox-nano", recipe._replace(weights=weights))
    store.model_file("yolox-nano", tmp_path / "models")
    (mirror / "yolox_nano.onnx").unlink()
    monkeypatch.setenv("GEOVIS_MODELS", str(tmp_path / "models"))
    assert store.model_file("yolox-nano").read_bytes() == b"right"


def test_google_s_own_movenet_has_the_pinned_hash(shared_data, models_folder, mirror, tmp_path):
    file = next(models_folder.glob("movenet*"))
    (mirror / file.name).symlink_to(file)
    assert store.model_file("movenet", tmp_path).read_bytes() == file.read_bytes()


def test_where_the_makers_cannot_be_reached_auto_says_so_once(tmp_path, monkeypatch, caplog):
    """The session's mirror is a closed port. The other pair's files are stand-ins."""
    for name in "detr", "detr-int8", "blazepose":
        (tmp_path / store.RECIPES[name].file).touch()
    for opener in "_detector_network", "_pose_network":
        monkeypatch.setattr(stages, opener, lambda file, threads: file.name)
    networks = Networks(1)
    first, second = (networks.stages("auto", None, None, tmp_path) for _ in range(2))
    assert first == second
    assert (first.detector[:4], first.pose) == ("detr", "pose_landmark_full.tflite")
    [record] = caplog.records
    assert "refused" in record.getMessage()
    with pytest.raises(
        ModelError, match=r"cannot download yolox_nano.onnx: .*refused.*\n.*--models"
    ):
        networks.stages("yolox-nano", None, None, tmp_path)


def test_cameras_share_one_copy_of_each_network(shared_data):
    networks = Networks(2)
    first, second = networks.stages(), networks.stages("yolox-nano", "movenet")
    assert first.pose is second.pose
    assert first.detector is second.detector


def test_busy_cameras_take_turns_one_at_a_time():
    networks, order = Networks(1), []

    def camera(name):
        for _ in range(5):
            with networks.turn():
                order.append(name)
                while len(networks._waiting) < min(2, 15 - len(order)):
                    time.sleep(0.001)

    cameras = [threading.Thread(target=camera, args=[name], daemon=True) for name in "abc"]
    for each in cameras:
        each.start()
    for each in cameras:
        each.join(30)
    assert sorted(order[:3]) == list("abc")
    assert order == order[:3] * 5


def test_bad_choices_are_named():
    with pytest.raises(ModelError, match=r"auto, movenet, blazepose or a file.* no file movnet"):
        Networks(1).stages(None, "movnet")
    with pytest.raises(InputError, match="threads must be"):
        Networks(0)
