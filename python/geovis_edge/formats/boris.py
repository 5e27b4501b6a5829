"""BORIS's event exports: aggregated (one row a state) and tabular (START and STOP rows)."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

from geovis_edge.data.timeline import Segment
from geovis_edge.errors import InputError
from geovis_edge.formats.numbers import Numbers
from geovis_edge.formats.spreadsheet import id_from_cell
from geovis_edge.formats.table import Row, Table, keyword

_NO_SUBJECT = "No focal subject"


def is_boris_header(keys: set[str]) -> bool:
    """Whether these column keys are those of either export."""
    return {"subject", "behavior"} <= keys and ({"start", "stop"} <= keys or "time" in keys)


def read_boris(table: Table, observation: str | None = None) -> list[Segment]:
    """The state events, with each subject as a person. Point events have no duration to label."""
    rows = _of_observation(list(table), observation, table.path)
    states = [row for row in rows if _kind(row) != "POINT"]
    if len(states) < len(rows):
        logging.getLogger(__name__).warning(
            "%s: left out %d point events.", table.path, len(rows) - len(states)
        )
    numbers = Numbers(rows, ("time", "start", "stop"))
    if "stop" in table.columns:
        return [_segment(row, *numbers.span(row, "start", row, "stop")) for row in states]
    return [_segment(a, *numbers.span(a, "time", b, "time")) for a, b in _paired(states)]


def _of_observation(rows: list[Row], observation: str | None, path: Path) -> list[Row]:
    names = list(dict.fromkeys(row["observationid"].strip() for row in rows))
    if observation in names or (observation is None and len(names) < 2) or names == [""]:
        return [
            row for row in rows if len(names) < 2 or row["observationid"].strip() == observation
        ]
    raise InputError(
        f"{path} holds the observations {', '.join(map(repr, names))}."
        " Choose one with --observation (observation= in Python)."
    )


def _kind(row: Row) -> str:
    return keyword(row["status"] or row["behaviortype"]).upper()


def _paired(rows: Sequence[Row]) -> Iterator[tuple[Row, Row]]:
    started: dict[tuple[str, ...], Row] = {}
    for row in rows:
        modifiers = (row[key].strip() for key in row.table.columns if key.startswith("modifier"))
        key, kind = (row["subject"].strip(), row.name("behavior"), *modifiers), _kind(row)
        if kind == "START" and key not in started:
            started[key] = row
        elif kind == "STOP" and key in started:
            yield started.pop(key), row
        else:
            expected = "STOP" if key in started else "START"
            raise InputError(f'{row.where}: expected {expected} for "{key[1]}", but got "{kind}".')
    for row in started.values():
        raise InputError(f'{row.where}: "{row.name("behavior")}" has a START, but no STOP.')


def _segment(row: Row, start: float, end: float) -> Segment:
    subject = id_from_cell(row["subject"].strip() or _NO_SUBJECT)
    return Segment("person", subject, start, end, row.name("behavior"))
