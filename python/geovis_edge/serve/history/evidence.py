"""Where replays and snapshots are kept: in memory, and on the disk if the site says so."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Literal
from weakref import WeakSet

from geovis_edge.serve.history.replay import Footage, Replay, Scene, memory_of
from geovis_edge.serve.history.replay_buffer import ReplayBuffer
from geovis_edge.serve.history.store import Store
from geovis_edge.serve.settings import EvidenceKind, Site

MEMORY_BYTES = 64 << 20
"""For the newest replays, and as much again for what waits to be stored."""
_BUFFERS_BYTES, _BUFFER_BYTES = 256 << 20, 16 << 20
_PACK_SECONDS, _MOST_AT_ONCE = 0.05, 50

Form = Literal["replay", "picture"]
Key = tuple[str, Form]
TakePicture = Callable[[], bytes | None]

logger = logging.getLogger(__name__)


class _Shelf:
    """Keeps the newest items that fit. Any thread may use it."""

    def __init__(self) -> None:
        self.items: dict[Key, Footage | bytes] = {}
        self.dropped = 0
        self._bytes, self._lock = 0, threading.Lock()

    def put(self, key: Key, item: Footage | bytes) -> None:
        with self._lock:
            self._bytes += _size(item) - _size(self.items.get(key, b""))
            self.items[key] = item
            while self._bytes > MEMORY_BYTES and len(self.items) > 1:
                self._bytes -= _size(self.items.pop(next(iter(self.items))))
                self.dropped += 1

    def swap(self, key: Key, old: Footage | bytes, new: bytes | None) -> None:
        """Replace or remove an item, unless a newer one has come."""
        with self._lock:
            if self.items.get(key) is old:
                self._bytes += len(new or b"") - _size(old)
                if new is None:
                    del self.items[key]
                else:
                    self.items[key] = new


def _size(item: Footage | bytes) -> int:
    return len(item) if isinstance(item, bytes) else 1000 + memory_of(item.frames)


class Evidence:
    """Cameras fill it, and any thread may read it. One calls `pack` and `save`."""

    def __init__(self, store: Store, site: Site) -> None:
        self._store, self._kind, settings = store, site.evidence, site.database
        self._limits: dict[Form, float] = {
            "replay": settings.max_replays_mb,
            "picture": settings.max_pictures_mb,
        }
        self._buffers: WeakSet[ReplayBuffer] = WeakSet()
        self._ongoing: dict[str, ReplayBuffer] = {}
        self._newest, self._unsaved = _Shelf(), _Shelf()
        self._snapshots_due: dict[str, TakePicture] = {}
        self._packed: dict[Key, bytes] = {}
        self._limits_checked = False

    def buffer(self, scene: Scene, kind: EvidenceKind | None, picture: TakePicture) -> ReplayBuffer:
        """For one stream. Without `kind`, the site's. `picture` gives its newest JPEG."""
        kind = kind or self._kind
        began, finished = partial(self._began, kind, picture), partial(self._finished, kind)
        self._buffers.add(buffer := ReplayBuffer(scene, began, finished, self._allowance))
        return buffer

    def _began(
        self, kind: EvidenceKind, picture: TakePicture, id: str, buffer: ReplayBuffer
    ) -> None:
        self._ongoing[id] = buffer
        # The beginning is stored at once, in case the service is killed before the end.
        if kind != "memory" and (footage := buffer.footage(id)):
            self._unsaved.put((id, "replay"), footage)
        if kind == "pictures":
            self._snapshots_due[id] = picture

    def _finished(self, kind: EvidenceKind, id: str, footage: Footage) -> None:
        (self._newest if kind == "memory" else self._unsaved).put((id, "replay"), footage)
        del self._ongoing[id]

    def _allowance(self) -> int:
        return min(_BUFFERS_BYTES // len(self._buffers), _BUFFER_BYTES)

    @property
    def waiting(self) -> int:
        return len(self._unsaved.items) + len(self._snapshots_due)

    @property
    def lost(self) -> int:
        """How many gave way before they could be stored."""
        return self._unsaved.dropped

    def in_memory(self, id: str, form: Form) -> bool:
        is_ongoing = form == "replay" and id in self._ongoing
        return is_ongoing or (id, form) in self._newest.items or (id, form) in self._unsaved.items

    def replay(self, id: str) -> Replay | None:
        buffer = self._ongoing.get(id)
        found = (buffer.footage(id) if buffer else None) or self._find((id, "replay"))
        if isinstance(found, Footage):
            return found.replay()
        return None if found is None else Replay.unpack(found)

    def picture(self, id: str) -> bytes | None:
        found = self._find((id, "picture"))
        return found if isinstance(found, bytes) else None

    def _find(self, key: Key) -> Footage | bytes | None:
        if found := self._newest.items.get(key) or self._unsaved.items.get(key):
            return found
        with self._store.reading() as database:
            sql = "SELECT data FROM evidence WHERE event_id = ? AND form = ?"
            return next((data for (data,) in database.execute(sql, key).fetchall()), None)

    def pack(self) -> None:
        """Get some of what waits ready for `save`, in so short a time that no event waits."""
        deadline = time.thread_time() + _PACK_SECONDS
        for id in list(self._snapshots_due):
            if picture := _made(self._snapshots_due.pop(id), id):
                self._unsaved.put((id, "picture"), picture)
            if time.thread_time() > deadline:
                break
        self._packed = {}
        for key, item in self._unsaved.items.copy().items():
            data = item if isinstance(item, bytes) else _made(item.packed, key[0])
            self._unsaved.swap(key, item, data)
            if data:
                self._packed[key] = data
            if time.thread_time() > deadline or len(self._packed) == _MOST_AT_ONCE:
                break

    def save(self) -> None:
        """Store what was packed. The events that were known then must be stored by now."""
        if self._limits_checked and not self._packed:
            return
        with self._store.writing() as database:
            for (id, form), data in self._packed.items():
                database.execute("DELETE FROM evidence WHERE event_id = ? AND form = ?", (id, form))
                database.execute(
                    "INSERT INTO evidence SELECT id, ?, ? FROM events WHERE id = ?",
                    (form, data, id),
                )
            for form, megabytes in self._limits.items():
                while database.execute(
                    "DELETE FROM evidence"
                    " WHERE rowid = (SELECT min(rowid) FROM evidence WHERE form = :form)"
                    " AND (SELECT bytes FROM evidence_sizes WHERE form = :form) > :most",
                    {"form": form, "most": megabytes * 1e6},
                ).rowcount:
                    pass
        for key, data in self._packed.items():
            self._unsaved.swap(key, data, None)
        self._packed, self._limits_checked = {}, True


def _made(make: Callable[[], bytes | None], id: str) -> bytes | None:
    try:
        return make()
    except Exception:  # One event's evidence must not end the storing of all events.
        logger.exception("event %s has lost a replay or a snapshot.", id)
        return None
