"""Keeping the end of each recording out of training, for an honest score."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from msgspec import structs

from geovis_edge.data.chunk import Chunk
from geovis_edge.data.dataset import Clip
from geovis_edge.data.timeline import Timeline
from geovis_edge.data.tracks import in_chunks

SINGLE_CLIP_SHARE = 0.2
LEAST_SEGMENTS = 10
"""A single clip with fewer has none to spare."""


def hold_out(clips: Sequence[Clip], share: float | None) -> tuple[list[Clip], list[Clip]]:
    """The clips' first parts and their last `share`. By default only a lone recording is split."""
    if share is None:
        lone = (
            len(clips) == 1 and sum(s.entity == "person" for s in clips[0].labels) >= LEAST_SEGMENTS
        )
        share = SINGLE_CLIP_SHARE if lone else 0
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
