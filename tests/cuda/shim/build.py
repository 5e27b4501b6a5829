"""Builds the CUDA module on the CPU shim, and imports it."""

import fcntl
import os
import subprocess
import sys
import sysconfig
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

SOURCE = Path(__file__).parent
BUILD = SOURCE.parents[2] / "build" / "shim"


@cache
def load_shim():
    import pybind11

    BUILD.mkdir(parents=True, exist_ok=True)
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    options = [
        f"-DPython_EXECUTABLE={sys.executable}",
        f"-Dpybind11_DIR={pybind11.get_cmake_dir()}",
    ]
    with (BUILD / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for arguments in (["-S", SOURCE, "-B", BUILD, "-G", "Ninja", *options], ["--build", BUILD]):
            subprocess.run(["cmake", *arguments], check=True, env=os.environ | {"PATH": path})
    library = BUILD / f"_cuda{sysconfig.get_config_var('EXT_SUFFIX')}"
    spec = spec_from_file_location("shim._cuda", library)
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
