"""No extra brings a package that would hide JetPack's, and cores that are off crash nothing."""

import sys
from pathlib import Path

import pytest
import tomllib
from packaging.requirements import Requirement

from geovis_edge.errors import BackendError
from geovis_edge.runtime import onnxruntime_import

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
LINUX = {"sys_platform": "linux", "platform_machine": "x86_64", "platform_release": "6.8.0-45"}


def required(lines, machine):
    for requirement in map(Requirement, lines):
        if requirement.name == PROJECT["name"]:
            for extra in requirement.extras:
                yield from required(PROJECT["optional-dependencies"][extra], machine)
        elif requirement.marker is None or requirement.marker.evaluate(machine):
            yield requirement


def installed_on(machine):
    lines = [*PROJECT["dependencies"], "geovis-edge[tensorrt,video,serve,plot,zones]"]
    return {requirement.name: requirement for requirement in required(lines, machine)}


@pytest.mark.parametrize("kernel", ["5.15.148-tegra", "6.8.12-tegra"], ids=["6.1", "7"])
def test_a_jetson_keeps_its_tensorrt_onnxruntime_and_numpy(kernel):
    wanted = installed_on(LINUX | {"platform_machine": "aarch64", "platform_release": kernel})
    assert not {"tensorrt", "onnxruntime", "torch"} & wanted.keys()
    assert "1.23.0" in wanted["numpy"].specifier


def test_a_pc_gets_both():
    assert {"tensorrt", "onnxruntime"} <= installed_on(LINUX).keys()


def test_an_onnxruntime_that_aborts_with_cores_off_is_not_imported(tmp_path, monkeypatch):
    files = {"online": "0-3", "present": "0-5", "onnxruntime.py": "import os; os.abort()"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(onnxruntime_import, "CORES", tmp_path)
    monkeypatch.setattr("platform.machine", lambda: "aarch64")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.chdir(tmp_path)  # for a core dump
    monkeypatch.delitem(sys.modules, "onnxruntime", raising=False)
    with pytest.raises(BackendError, match="nvpmodel"):
        onnxruntime_import.import_onnxruntime()
