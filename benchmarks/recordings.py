"""Simulated recordings of any length, in memory and as files. Each is made at its first use."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from msgspec import structs

import geovis_edge as gv
from geovis_edge.data.chunk import Chunk
from geovis_edge.simulation.lobby import simulate_lobby
from geovis_edge.simulation.tabletop import simulate_tabletop

RATE = 30
SEED = 2000
"""No model or constant was chosen on it."""


def repeated(tracks: gv.Tracks, period: float, count: int) -> gv.Tracks:
    """One recording again and again."""

    def chunks() -> Iterator[Chunk]:
        for turn in range(count):
            for chunk in tracks.chunks():
                yield replace(chunk, times=chunk.times + turn * period)

    return replace(tracks, chunks=chunks)


@dataclass
class Recordings:
    """A table with 3 people and 5 objects, and a lobby with 3 machines, both at 30 fps."""

    folder: Path
    minutes: int

    def __post_init__(self) -> None:
        self.folder.mkdir()

    @cached_property
    def table(self) -> gv.Clip:
        minute = simulate_tabletop(people=3, objects=5, duration=60, rate=RATE, seed=SEED)
        labels = gv.Timeline(
            structs.replace(s, start=s.start + 60 * turn, end=s.end and s.end + 60 * turn)
            for turn in range(self.minutes)
            for s in minute.labels
        )
        return replace(minute, tracks=repeated(minute.tracks, 60, self.minutes), labels=labels)

    @cached_property
    def lobby(self) -> gv.Clip:
        return simulate_lobby(SEED, 60 * self.minutes, RATE, machines=3).clip

    @cached_property
    def dataset(self) -> Path:
        """Holds `table_file` and `timeline_file`."""
        gv.write_dataset(gv.Dataset([replace(self.table, name="table")]), self.folder / "dataset")
        return self.folder / "dataset"

    @property
    def table_file(self) -> Path:
        return self.dataset / "table.jsonl"

    @property
    def timeline_file(self) -> Path:
        return self.dataset / "table.csv"

    @cached_property
    def lobby_file(self) -> Path:
        gv.write_tracks(self.lobby.tracks, self.folder / "lobby.jsonl")
        return self.folder / "lobby.jsonl"

    @cached_property
    def alphapose_file(self) -> Path:
        """The table's people without their ids, so that reading it runs the tracker."""
        entries = [
            {"image_id": number, "keypoints": joints.ravel().tolist()}
            for number, frame in enumerate(self.table.tracks)
            for joints in np.asarray(frame.keypoints, float).round(2)
        ]
        (self.folder / "alphapose.json").write_text(json.dumps(entries))
        return self.folder / "alphapose.json"
