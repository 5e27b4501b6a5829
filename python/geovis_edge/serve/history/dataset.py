"""Marked replays as a dataset, for fine-tuning the model that raised their events."""

import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timezone
from functools import partial
from math import inf
from pathlib import Path

from msgspec.structs import replace

from geovis_edge.data.chunk import Chunk
from geovis_edge.data.dataset import Clip, Dataset
from geovis_edge.data.rule import FALLEN
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.data.timeline import Segment, Timeline
from geovis_edge.data.tracks import Tracks, in_chunks
from geovis_edge.formats.dataset import write_dataset
from geovis_edge.runtime.events.falls import LYING
from geovis_edge.serve.history.evidence import Evidence
from geovis_edge.serve.history.filters import MARKS, Query
from geovis_edge.serve.history.replay import Replay
from geovis_edge.serve.history.store import Entry, Store


def zip_dataset(store: Store, evidence: Evidence, query: Query, folder: Path) -> Path | None:
    """Write the archive into an empty folder, unless no event that fits can teach anything."""
    marked = [
        entry
        for mark in MARKS
        if mark != "none" and query.mark in (None, mark)
        for page in store.pages(replace(query, mark=mark))
        for entry in page
        if entry.end_time is not None
    ]
    clips = [
        _clip(entry, replay, marked, evidence)
        for entry in marked
        # Without a label, a false event was the rule's mistake, and not the model's.
        if entry.label and (replay := evidence.replay(entry.id)) and replay.frames
    ]
    if not clips:
        return None
    write_dataset(Dataset(clips), folder / "marked-events")
    return Path(shutil.make_archive(str(folder / "marked-events"), "zip", folder / "marked-events"))


def _clip(entry: Entry, replay: Replay, marked: list[Entry], evidence: Evidence) -> Clip:
    skeleton = Skeleton(replay.joints)
    labels = [s for s in replay.segments if s.end is not None and s.end > s.start]
    # Replays overlap, and each must show its neighbours' corrections too.
    for other in marked:
        if other.camera == entry.camera and other.label:
            labels = _corrected(labels, other, other.start_time - entry.start_time, replay.labels)
    began = datetime.fromtimestamp(entry.start_time, timezone.utc)
    name = re.sub(r"[^\w-]", "_", f"{entry.camera[:40]}-{began:%Y%m%d-%H%M%S}-{entry.id[:36]}")
    # Read again when it is written, so that only one replay is in memory at a time.
    tracks = Tracks(skeleton, replay.size, partial(_chunks, evidence, entry.id, skeleton), name)
    return Clip(name, f"{began:%Y-%m-%d}", tracks, Timeline(labels), replay.zones)


def _chunks(evidence: Evidence, id: str, skeleton: Skeleton) -> Iterator[Chunk]:
    if replay := evidence.replay(id):
        yield from in_chunks(replay.to_frames(), skeleton, replay.size)


def _corrected(
    labels: list[Segment], event: Entry, start: float, has_target: dict[str, bool]
) -> list[Segment]:
    """A true event confirms its label. A false one's becomes what its people did otherwise."""
    end, people = start + event.last_seen - event.start_time, set(map(str, event.person_ids))
    label = LYING if event.label == FALLEN else event.label
    own = [s for s in labels if s.entity == "person" and str(s.id) in people]
    wrong = {s for s in own if s.label == label and s.start < end and (s.end or inf) > start}
    if event.mark or not wrong:
        return labels
    seconds = defaultdict(float, {name: 0.0 for name, aimed in has_target.items() if not aimed})
    for segment in own:
        if segment.label in seconds:
            seconds[segment.label] += (segment.end or 0) - segment.start
    seconds.pop(label or "", None)
    if not seconds:
        return [s for s in labels if s not in wrong]
    instead = max(seconds, key=seconds.__getitem__)
    return [
        replace(s, label=instead, target=None, confidence=None) if s in wrong else s for s in labels
    ]
