import hashlib
from types import SimpleNamespace

import pytest

from geovis_edge.errors import ModelError
from geovis_edge.video.models import store


@pytest.fixture
def hub(monkeypatch):
    """Serves its answers in turn, for a network called "tiny"."""
    answers = []

    def download(folder):
        if not answers:
            raise ConnectionError("no route")
        return answers.pop(0)

    digest = hashlib.sha256(b"right").hexdigest()
    weights = SimpleNamespace(name="maker/tiny", sha256=digest, download=download)
    recipe = store.Recipe("tiny.onnx", weights)
    monkeypatch.setitem(store.RECIPES, "tiny", recipe)
    return answers


def test_a_filled_folder_needs_no_network(hub, tmp_path, monkeypatch):
    hub.append(b"right")
    store.model_file("tiny", tmp_path / "online")
    monkeypatch.setenv("GEOVIS_MODELS", str((tmp_path / "online").rename(tmp_path / "device")))
    assert store.model_file("tiny").read_bytes() == b"right"


@pytest.mark.parametrize(
    ("answers", "message"), [([b"wrong"], "should have SHA-256"), ([], "no route\n.*--models")]
)
def test_a_bad_download_leaves_nothing_behind(hub, tmp_path, answers, message):
    hub += answers
    with pytest.raises(ModelError, match=message):
        store.model_file("tiny", tmp_path)
    assert not list(tmp_path.iterdir())
