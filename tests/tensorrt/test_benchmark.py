"""TensorRT's part of the latency benchmark."""

import pytest
from benchmarks import tensorrt as benchmark

from geovis_edge.runtime.model_file import read_model


def test_each_form_is_timed_on_an_engine_built_for_the_case(trt, cuda):
    variants = dict(benchmark.tensorrt_recognizers(read_model("tabletop"), 32, 3, 5))
    assert {name: recognizer.precision for name, recognizer in variants.items()} == {
        f"geovis tensorrt {precision}{form}": precision
        for precision in ("float16", "float32")
        for form in ("", ", plugins")
    }
    usual_grids = [live["tracks"][1] for live in trt.builds[::2]]
    assert usual_grids == [[1, 32 * 8]] * 4


def test_nothing_is_timed_without_a_gpu(trt, cuda, monkeypatch):
    monkeypatch.setenv("GEOVIS_SHIM_FAULT", "driver")
    assert not list(benchmark.tensorrt_recognizers(read_model("tabletop"), 1, 3, 5))


@pytest.mark.parametrize(
    ("board", "script", "expected"),
    [
        ("NVIDIA Jetson Orin Nano", "echo 'NV Power Mode: 15W'; echo 0", "power mode 15W"),
        ("NVIDIA Jetson Orin Nano", "exit 127", "power mode unknown"),
        ("Raspberry Pi 5", "", None),
    ],
)
def test_a_jetson_is_named_with_its_power_mode(tmp_path, monkeypatch, board, script, expected):
    (tmp_path / "model").write_text(f"{board}\0")
    (tmp_path / "nvpmodel").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "nvpmodel").chmod(0o755)
    monkeypatch.setattr(benchmark, "BOARD", tmp_path / "model")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert benchmark.jetson() == (expected and f"{board}, {expected}")
