"""Everything that the back end asks of TensorRT exists in each version's bindings."""

import inspect
import os
import re
import subprocess
import sys
from functools import reduce
from pathlib import Path

import pytest
from tests.tensorrt import plugin_calls, stand_in

from geovis_edge.runtime.backends import tensorrt

SOURCE = "".join(path.read_text() for path in Path(tensorrt.__file__).parent.glob("*.py"))
SPOIL_FREED_MEMORY = {"PYTHONMALLOC": "malloc", "MALLOC_PERTURB_": "65"}
"""So that a pointer which the bindings keep to a dead object shows."""
# Their __slots__ let the back end use nothing but what they define.
IMITATED = [
    kind
    for kind in (*vars(stand_in).values(), plugin_calls.IExprBuilder)
    if "__slots__" in getattr(kind, "__dict__", ())
]


def test_each_name_in_the_module_exists(bindings):
    names = set(re.findall(r"trt\.((?:\w+\.)*\w+)", SOURCE.replace("tensorrt.", "")))
    assert {"BuilderFlag.TF32", "IPluginV3", "get_plugin_registry"} <= names
    for name in names:
        reduce(getattr, name.split("."), bindings)


@pytest.mark.parametrize("imitation", IMITATED, ids=lambda kind: kind.__name__)
def test_the_stand_in_has_only_real_methods_with_their_parameters(bindings, imitation):
    real = getattr(bindings, imitation.__name__)
    for name, member in vars(imitation).items():
        if name.startswith("_"):
            continue
        documented = getattr(real, name).__doc__
        if inspect.isfunction(member):
            overloads = [
                re.sub(r"arg\d", "", " ".join(re.findall(r"(\w+): (?!\d)", line))).split(" ")
                for line in re.findall(rf"{name}\((self.*)\) ->", documented)
            ]
            ours = list(inspect.signature(member).parameters)
            assert any(
                len(names) >= len(ours)
                and all(b in (a, "") for a, b in zip(ours, names, strict=False))
                for names in overloads
            ), name


def test_the_progress_monitor_overrides_real_methods(bindings):
    methods = re.findall(r"def ((?:phase|step)_\w+)", SOURCE)
    assert sorted(methods) == [name for name in dir(bindings.IProgressMonitor) if name[0] != "_"]


@pytest.mark.parametrize("version", ["10.3", "10.13"])
def test_older_versions_pass_too(bindings, version):
    files = [__file__, Path(__file__).with_name("test_plugins.py")]
    subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-q",
            "-p",
            "no:hypothesispytest",
            "-k",
            "not older_versions",
            *files,
        ],
        env=os.environ | SPOIL_FREED_MEMORY | {"GEOVIS_TEST_TENSORRT": version, "CI": "1"},
        check=True,
    )
