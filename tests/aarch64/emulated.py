"""A pytest plugin that moves every native network into an aarch64 process.

PyTorch would take minutes under emulation, so the parity tests stay here and only the network runs
there. .ci/aarch64-check builds that side, and names its Python in GEOVIS_AARCH64_PYTHON.
"""

import os
import pickle
import subprocess
from pathlib import Path

from geovis_edge import _engine

WORKER = subprocess.Popen(
    [os.environ["GEOVIS_AARCH64_PYTHON"], Path(__file__).with_name("worker.py")],
    stdin=subprocess.PIPE,
    stdout=subprocess.PIPE,
)


def ask(*request):
    pickle.dump(request, WORKER.stdin, protocol=4)
    WORKER.stdin.flush()
    answer = pickle.load(WORKER.stdout)
    if isinstance(answer, Exception):
        raise answer
    return answer


def native(family, instruction_set, weights, features, decoding, precision="float32"):
    number = ask("load", family, instruction_set, dict(weights), features, decoding, precision)
    state_width = sum(w.shape[1] for name, w in weights.items() if name.endswith(".hidden.weight"))
    return _engine.Network.from_function(
        lambda inputs: ask("forward", number, inputs), features, state_width
    )


def pytest_configure():
    assert ask("machine") == "aarch64"
    _engine.instruction_sets = lambda: ask("instruction_sets")
    _engine.Network.native = staticmethod(native)


def pytest_unconfigure():
    WORKER.communicate()
