"""What `make gpu-check` and its benchmarks do besides running on a GPU."""

import numpy as np
import pytest
from benchmarks.gpu import check, steps
from benchmarks.scenes import network_traffic, scenes_for
from benchmarks.timing import interleaved

from geovis_edge.runtime.backends import start_engine
from geovis_edge.runtime.model_file import read_model


@pytest.fixture
def without_gpu(monkeypatch, tmp_path):
    monkeypatch.setattr(check, "FOLDER", tmp_path)
    monkeypatch.setattr(check, "PYTHON", [check.PYTHON[0], "-m"])
    hidden = {"CUDA_VISIBLE_DEVICES": "", "PATH": str(tmp_path)}
    monkeypatch.setattr(check, "ENVIRONMENT", hidden)


def test_tests_that_skip_do_not_pass(without_gpu):
    step = check.run_tests("tests", sanitizer=False)
    assert step["skipped"] == step["tests"] > 0
    assert not step["passed"]


def test_a_missing_sanitizer_is_named(without_gpu):
    step = check.run_tests("memcheck", sanitizer=True)
    assert (step["passed"], step["log"]) == (False, ["compute-sanitizer is not installed"])


@pytest.mark.parametrize("name", ["tabletop", "lobby"])
def test_the_peers_batch_is_copies_of_a_real_step(name):
    model = read_model(name)
    one, scores, _ = network_traffic(model, scenes_for(model, 1, steps.SCENE_SECONDS))
    got = start_engine(model, "cpu", 1, "float32").engine.forward(steps.repeated(one, 3))[0]
    np.testing.assert_array_equal(got, np.concatenate([scores] * 3))


def test_our_step_is_timed_by_its_own_clock(cuda, monkeypatch):
    model = read_model("lobby")
    step = steps.our_calls(model, "float16", scenes_for(model, 1, 1))["step"]
    assert step() > 0
    monkeypatch.setattr(cuda.Stopwatch, "lap", lambda _: -7)
    assert set(interleaved({"step": step}, seconds=0.1)["step"]) == {-7}
