import json
import logging
import signal

import pytest
from tests.training.made import QUICK, dataset, poses
from typer.testing import CliRunner

import geovis_edge as gv
from geovis_edge.cli.main import app
from geovis_edge.training.batches import Batches


@pytest.fixture
def geovis(tmp_path, monkeypatch):
    """In this process, since a new one takes longer to load PyTorch than to train."""
    monkeypatch.chdir(tmp_path)
    gv.write_dataset(dataset(poses("rest", "up")), "made")
    return lambda line: CliRunner().invoke(app, line, catch_exceptions=False)


def test_train_then_evaluate(geovis, tmp_path, caplog):
    caplog.set_level(logging.INFO, "geovis_edge")
    changes = " ".join(f"--set {key}={value}" for key, value in QUICK.items())
    result = geovis(f"train made --output m.onnx --exclude clip2 --plot loss.png {changes}")
    assert result.exit_code == 0, result.output
    assert "epoch 10 of 10" in caplog.text
    assert (tmp_path / "loss.png").exists()
    report = json.loads(geovis("evaluate made --model m.onnx --only clip2 --json").stdout)
    assert report["people"]["frame_accuracy"] > 90
    assert not report["training_clips"]


def test_a_plot_that_cannot_be_written_is_refused_before_training(geovis, tmp_path):
    with pytest.raises(gv.InputError, match="no folder"):
        geovis("train made --output m.onnx --plot no/loss.png")
    assert [path.name for path in tmp_path.iterdir()] == ["made"]


def test_sigterm_fails_and_says_how_to_resume(geovis, tmp_path, monkeypatch):
    make = Batches.make

    def stopping(batches, epoch, index):
        if epoch == 1:
            signal.raise_signal(signal.SIGTERM)  # Lightning's handler is in place by now.
        return make(batches, epoch, index)

    monkeypatch.setattr(Batches, "make", stopping)
    result = geovis("train made --output m.onnx --set batch=1 --set seconds=2 --set epochs=3")
    assert result.exit_code == 130
    assert "Repeat the command to resume" in result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.onnx.checkpoints", "made"]
