"""Marked replays as a dataset, for fine-tuning the model that raised their events."""

import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timezone
from functools import partial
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
from geovis_edge.serve.history.filters import Query
from geovis_edge.serve.history.replay import Replay
from geovis_edge.serve.history.store import Entry, Store


def zip_dataset(store: Store, evidence: Evidence, query: Query, folder: Path) -> Path | None:
    """Write the archive into an empty folder, unless no event that fits can teach anything."""
    marked = [
        entry
        for mark in ("true", "false")
        if query.mark in (None, mark)
        for page in store.pages(replace(query, mark=mark))
        for entry in page
        if entry.end_time is not None and (entry.mark or _label_at_fault(entry))
    ]
    mistakes = defaultdict(list)
    for entry in marked:
        if not entry.mark:
            mistakes[entry.camera].append(entry)
    clips = [
        _clip(entry, replay, mistakes[entry.camera], evidence)
        for entry in marked
        if (replay := evidence.replay(entry.id)) and replay.frames
    ]
    if not clips:
        return None
    write_dataset(Dataset(clips), written := folder / "marked-events")
    return Path(shutil.make_archive(str(written), "zip", written))


def _label_at_fault(event: Entry) -> str | None:
    """What the model got wrong in a false event. A user's rule may be false with right labels."""
    if event.label == FALLEN:
        return LYING
    return event.label if event.label == event.rule else None


def _clip(entry: Entry, replay: Replay, mistakes: list[Entry], evidence: Evidence) -> Clip:
    skeleton = Skeleton(replay.joints)
    labels = [s for s in replay.segments if s.end is not None and s.end > s.start]
    # Replays overlap, so each must have its neighbours' corrections too.
    for mistake in mistakes:
        start, end = mistake.start_time - entry.start_time, mistake.last_seen - entry.start_time
        if start < replay.frames[-1].time and end > replay.frames[0].time:
            labels = _corrected(labels, mistake, (start, end), replay.labels)
    began = datetime.fromtimestamp(entry.start_time, timezone.utc)
    name = re.sub(r"[^\w-]", "_", f"{entry.camera[:40]}-{began:%Y%m%d-%H%M%S}-{entry.id[:36]}")
    # Read again when it is written, so that only one replay is in memory at a time.
    tracks = Tracks(skeleton, replay.size, partial(_chunks, evidence, entry.id, skeleton), name)
    return Clip(name, f"{began:%Y-%m-%d}", tracks, Timeline(labels), replay.zones)


def _chunks(evidence: Evidence, id: str, skeleton: Skeleton) -> Iterator[Chunk]:
    if replay := evidence.replay(id):
        yield from in_chunks(replay.to_frames(), skeleton, replay.size)


def _corrected(
    labels: list[Segment], mistake: Entry, span: tuple[float, float], has_target: dict[str, bool]
) -> list[Segment]:
    """The wrong label becomes the one without a target that those people had longest."""
    label, people = _label_at_fault(mistake), set(map(str, mistake.person_ids))
    own = [s for s in labels if s.entity == "person" and str(s.id) in people]
    wrong = {s for s in own if s.label == label and s.start < span[1] and (s.end or 0) > span[0]}
    seconds = {
        name: sum((s.end or 0) - s.start for s in own if s.label == name)
        for name, is_aimed in has_target.items()
        if name != label and not is_aimed
    }
    if not seconds:
        return [s for s in labels if s not in wrong]
    instead = max(seconds, key=seconds.__getitem__)
    return [
        replace(s, label=instead, target=None, confidence=None) if s in wrong else s for s in labels
    ]
