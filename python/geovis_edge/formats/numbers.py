"""Numbers and times as people type them: `1.5`, `1,5`, `1,234.5`, `01:02.5`."""

import math
import re
import unicodedata
from collections.abc import Sequence

from geovis_edge.errors import InputError
from geovis_edge.formats.table import Row

_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,'\u2019\s])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_DECIMAL_MARK = re.compile(r"([.,])\d*$")
_CLOCK = re.compile(r"(?:(\d{1,9}):(?=[0-5]?\d:))?(\d{1,9}):([0-5]?\d(?:[.,]\d+)?)")


class Numbers:
    """Reads the numeric columns of one table, whose other cells settle what `1,234` means."""

    def __init__(self, rows: Sequence[Row], columns: Sequence[str]) -> None:
        cells = (row[column].strip() for row in rows for column in columns)
        marks = (_DECIMAL_MARK.search(cell) for cell in cells if not _AMBIGUOUS.fullmatch(cell))
        self._decimal_marks = {mark[1] for mark in marks if mark}
        if not self._decimal_marks and rows:
            self._decimal_marks = {"."} if rows[0].table.delimiter == "," else {".", ","}
        elif len(self._decimal_marks) == 2:
            self._decimal_marks = set()

    def span(self, first: Row, start: str, last: Row, end: str) -> tuple[float, float]:
        """The time in the column `start` of one row, and in `end` of the same or another."""
        begins, ends = self._seconds(first, start), self._seconds(last, end)
        if ends < begins:
            raise InputError(f"{last.where}: ends at {ends} s, before its start at {begins} s.")
        return begins, ends

    def _seconds(self, row: Row, column: str) -> float:
        """Seconds, `mm:ss.s` or `h:mm:ss.s`."""
        text = row.filled(column).strip()
        if clock := _CLOCK.fullmatch(text):
            hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
            return round(3600 * hours + 60 * minutes + seconds, 9)
        return self._parse(text.removesuffix("s").strip(), row, column, "seconds or mm:ss.s")

    def share(self, row: Row, column: str) -> float:
        """A number from 0 to 1, or a percentage."""
        text, expected = row[column].strip(), "a number from 0 to 1"
        value = self._parse(text.removesuffix("%").strip(), row, column, expected)
        value = round(value / 100, 9) if text.endswith("%") else value
        if not 0 <= value <= 1:
            raise InputError(f'{row.where}: "{column}" must be {expected}, but is "{text}".')
        return value

    def _parse(self, text: str, row: Row, column: str, expected: str) -> float:
        text = unicodedata.normalize("NFKC", text).replace("\u2212", "-")
        if doubt := _AMBIGUOUS.fullmatch(text):
            if doubt[1] not in self._decimal_marks:
                whole, rest = text.split(doubt[1])
                raise InputError(
                    f'{row.where}: "{text}" in "{column}" could be {whole}{rest} or'
                    f" {whole}.{rest}0. Use one decimal mark in the file, and no thousands marks."
                )
        elif grouped := _GROUPED.fullmatch(text):
            text = text.replace(grouped[1], "")
        try:
            value = float(text.replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise InputError(f'{row.where}: "{column}" must be {expected}, but is "{row[column]}".')
        return value
