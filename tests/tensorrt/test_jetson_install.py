"""No extra brings a package that would hide JetPack's."""

from pathlib import Path

import pytest
import tomllib
from packaging.requirements import Requirement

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
