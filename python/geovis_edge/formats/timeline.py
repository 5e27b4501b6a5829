"""Timelines in any format that we know."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path

import msgspec

from geovis_edge.data.frame import Id
from geovis_edge.data.timeline import Segment, Timeline
from geovis_edge.errors import InputError
from geovis_edge.formats.atomic import PathLike
from geovis_edge.formats.boris import is_boris_header, read_boris
from geovis_edge.formats.elan import read_elan, write_elan
from geovis_edge.formats.table import Table
from geovis_edge.formats.text import read_start
from geovis_edge.formats.timeline_csv import REQUIRED, read_timeline_csv, write_timeline_csv


def read_timeline(
    path: PathLike,
    tiers: Iterable[str] | Mapping[str, Id | None] = (),
    observation: str | None = None,
) -> Timeline:
    """Read our CSV, a BORIS export or an ELAN `.eaf`.

    `tiers` keeps only these ELAN tiers, BORIS subjects or ids; a mapping also gives each an id.
    `observation` chooses among those of a BORIS export.
    """
    found = _read_tiers(Path(path), observation)
    if not isinstance(tiers, Mapping):
        tiers = dict.fromkeys([tiers] if isinstance(tiers, str) else tiers)
    if unknown := [name for name in tiers if name not in found]:
        raise InputError(
            f'{path} has no tier "{unknown[0]}". It has: {", ".join(found) or "none"}.'
        )
    return Timeline(
        segment if id is None else msgspec.structs.replace(segment, id=id)
        for name, id in (tiers or dict.fromkeys(found)).items()
        for segment in found[name]
    )


def write_timeline(
    timeline: Iterable[Segment], path: PathLike, video: PathLike | None = None
) -> None:
    """Write CSV, or for ELAN if `path` ends in `.eaf`, with a link to `video`."""
    segments = Timeline(timeline)
    for segment in segments:
        if segment.end is None or not -math.inf < segment.start <= segment.end < math.inf:
            raise InputError(
                f"a segment needs a start and an end to be written, but got {segment}."
            )
        if "" in (segment.id, segment.label):
            raise InputError(f"a segment needs an id and a label to be written, but got {segment}.")
    if Path(path).suffix.lower() == ".eaf":
        write_elan(segments, path, video)
    else:
        write_timeline_csv(segments, path)


def _read_tiers(path: Path, observation: str | None) -> dict[str, list[Segment]]:
    start = read_start(path, "our CSV, a BORIS export as CSV or TSV, or ELAN's .eaf")
    if path.suffix.lower() == ".eaf" or start.startswith("<?xml"):
        return read_elan(path)
    table = Table.find(path, lambda keys: keys.issuperset(REQUIRED) or is_boris_header(keys))
    if table and not set(REQUIRED) <= set(table.columns):
        segments = read_boris(table, observation)
    else:
        segments = [segment for segment, _ in read_timeline_csv(path)]
    tiers: dict[str, list[Segment]] = {}
    for segment in segments:
        tiers.setdefault(str(segment.id), []).append(segment)
    return tiers
