"""Engines on disk. One runs only on the GPU and the TensorRT that built it."""

import hashlib
import os
from pathlib import Path

import msgspec

from geovis_edge.formats.atomic import atomic_output
from geovis_edge.runtime.backends.tensorrt.profiles import Profile
from geovis_edge.runtime.model_file import Model

FORMAT = 2
"""Rises when the rewritten graph or this file's layout changes."""
_DIGEST_BYTES = hashlib.sha256().digest_size


class Built(msgspec.Struct, frozen=True):
    """A serialised engine, and the sizes that it takes."""

    plan: bytes
    profile: Profile


class CacheEntry:
    """The file with the engines of one model, in one form, on one kind of GPU."""

    def __init__(self, model: Model, form: str, gpu: str, tensorrt_version: str) -> None:
        key = hashlib.sha256(model.graph.SerializeToString() + gpu.encode()).hexdigest()[:16]
        cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
        self.path = cache / "geovis-edge" / "tensorrt" / f"{key}-{form}.cache"
        # These go into the checksum and not the name, so that an upgrade replaces the file.
        self._versions = f"{tensorrt_version} {FORMAT}".encode()

    def read(self) -> list[Built] | None:
        """None if the file is missing, damaged, or from other versions."""
        try:
            content = self.path.read_bytes()
        except OSError:
            return None
        digest, body = content[:_DIGEST_BYTES], content[_DIGEST_BYTES:]
        if digest != self._digest(body):
            return None
        return msgspec.msgpack.decode(body, type=list[Built])

    def write(self, engines: list[Built]) -> None:
        body = msgspec.msgpack.encode(engines)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_output(self.path) as draft:
            draft.write_bytes(self._digest(body) + body)

    def _digest(self, body: bytes) -> bytes:
        return hashlib.sha256(self._versions + body).digest()
