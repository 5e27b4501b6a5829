"""Our timeline: `entity,id,start,end,label,target,confidence`."""

from collections.abc import Iterator
from pathlib import Path

from geovis_edge.data.timeline import Entity, Segment, Timeline
from geovis_edge.errors import InputError
from geovis_edge.formats.atomic import PathLike
from geovis_edge.formats.numbers import Numbers
from geovis_edge.formats.spreadsheet import (
    id_from_cell,
    id_to_cell,
    name_to_cell,
    number_to_cell,
    write_table,
)
from geovis_edge.formats.table import Row, Table, keyword

COLUMNS = ("entity", "id", "start", "end", "label", "target", "confidence")
REQUIRED = ("id", "start", "end", "label")
_ENTITIES: dict[str, Entity] = {"person": "person", "object": "object"}


def read_timeline_csv(path: Path) -> Iterator[tuple[Segment, str]]:
    """Each segment, and where it stands in the file."""
    rows = list(Table.with_columns(path, REQUIRED))
    numbers = Numbers(rows, ("start", "end", "confidence"))
    for row in rows:
        segment = Segment(
            _entity(row),
            id_from_cell(row.filled("id")),
            *numbers.span(row, "start", row, "end"),
            row.name("label"),
            id_from_cell(row["target"]) if row["target"].strip() else None,
            numbers.share(row, "confidence") if row["confidence"].strip() else None,
        )
        yield segment, row.where


def _entity(row: Row) -> Entity:
    if "entity" not in row.table.columns:
        return "person"
    entity = _ENTITIES.get(keyword(row["entity"]))
    if entity is None:
        raise InputError(
            f'{row.where}: "entity" must be person or object, but is "{row["entity"]}".'
        )
    return entity


def write_timeline_csv(timeline: Timeline, path: PathLike) -> None:
    """Write times to the microsecond, and confidences to six decimals."""
    rows = (
        (
            segment.entity,
            id_to_cell(segment.id),
            number_to_cell(segment.start),
            number_to_cell(segment.end),
            name_to_cell(segment.label),
            "" if segment.target is None else id_to_cell(segment.target),
            number_to_cell(segment.confidence),
        )
        for segment in timeline
    )
    write_table(path, COLUMNS, rows)
