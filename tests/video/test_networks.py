import hashlib
import threading
import time
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from tests.video.scenes import between

from geovis_edge.errors import InputError, ModelError
from geovis_edge.video import Networks, read_video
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


def test_where_the_makers_cannot_be_reached_auto_says_so_once_and_takes_the_other_pair(
    shared_data, tmp_path, cache, caplog
):
    """The session's mirror is a closed port."""
    clip = between(tmp_path, shared_data / "video" / "one-by-one-person-detection.mp4", 23, 26)
    networks, folder = Networks(1), cache.mkdir("other-pair")
    read = partial(read_video, clip, objects=False, models=folder, networks=networks)
    read()
    *_, last = read()
    [record] = [each for each in caplog.records if "DETR and BlazePose" in each.getMessage()]
    assert "refused" in record.getMessage()
    assert last.person_ids == [1]
    # Read off the picture: he stands at the table, with his back to the camera.
    np.testing.assert_allclose(last.keypoints[0, 5:7, :2], [[425, 105], [505, 105]], atol=25)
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
