"""Keeping the end of each recording out of training, for an honest score."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from msgspec import structs

from geovis_edge.data.chunk import Chunk
from geovis_edge.data.dataset import Clip
from geovis_edge.data.timeline import Timeline
from geovis_edge.data.tracks import in_chunks
from geovis_edge.errors import InputError

SINGLE_CLIP_SHARE = 0.2
LEAST_SEGMENTS = 10
"""A single clip with fewer has none to spare."""
LEAST_KEPT, LEAST_ROWS = 2 / 3, 5
"""Of each label's rows, as a share and a number. Only a score that was asked for takes more."""

log = logging.getLogger(__name__)


def hold_out(clips: Sequence[Clip], share: float | None) -> tuple[list[Clip], list[Clip]]:
    """The clips' first parts and their last `share`. By default only a lone recording is split."""
    lone = len(clips) == 1 and sum(s.entity == "person" for s in clips[0].labels) >= LEAST_SEGMENTS
    firsts, lasts = _split(clips, (SINGLE_CLIP_SHARE if lone else 0) if share is None else share)
    kept, rows = _rows_by_label(firsts), _rows_by_label(clips)
    scarce = [n for n, all in rows.items() if kept[n] < max(LEAST_KEPT * all, min(LEAST_ROWS, all))]
    if share is None and scarce:
        log.info('nothing is held out for a score: "%s" needs its last rows', scarce[0])
        return list(clips), []
    if lost := [name for name in rows if not kept[name]]:
        raise InputError(
            f'validation={share} holds out every row of "{lost[0]}", which could then not be'
            " learned. Lower it, or label that earlier in a clip too."
        )
    return firsts, lasts


def _rows_by_label(clips: Sequence[Clip]) -> Counter[str]:
    return Counter(segment.label for clip in clips for segment in clip.labels)


def _split(clips: Sequence[Clip], share: float) -> tuple[list[Clip], list[Clip]]:
    firsts, lasts = [], []
    for clip in clips:
        starts = sorted(segment.start for segment in clip.labels if segment.entity == "person")
        kept = max(round(len(starts) * (1 - share)), 1)
        if kept >= len(starts) or starts[kept] == starts[0]:
            firsts.append(clip)
        else:
            firsts.append(between(clip, -float("inf"), starts[kept]))
            lasts.append(between(clip, starts[kept], float("inf")))
    return firsts, lasts


def between(clip: Clip, start: float, end: float) -> Clip:
    """The part of a clip from `start` until `end`."""
    skeleton = clip.tracks.skeleton

    def chunks() -> Iterator[Chunk]:
        for chunk in filter(len, clip.tracks.chunks()):
            first, last = chunk.times[[0, -1]]
            if first >= end:
                return
            if start <= first and last < end:
                yield chunk
            elif start <= last:
                yield from in_chunks((f for f in chunk if start <= f.time < end), skeleton)

    labels = (
        structs.replace(s, start=max(s.start, start), end=s.end and min(s.end, end))
        for s in clip.labels
        if s.start < end and (s.end is None or s.end > start)
    )
    return replace(clip, tracks=replace(clip.tracks, chunks=chunks), labels=Timeline(labels))
