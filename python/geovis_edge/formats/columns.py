"""A long table, read once into typed columns."""

import math
import re
from array import array
from collections.abc import Iterable, Sequence
from typing import TypeVar

import msgspec
import numpy as np

from geovis_edge.errors import InputError
from geovis_edge.formats.table import Table

T = TypeVar("T")

_NO_VALUE = ("", "nan", "none", "null", "na", "n/a", "#n/a", "<na>")


class Columns:
    """`numbers` is (rows, numeric columns), NaN where empty. Other wanted columns stay text."""

    def __init__(self, table: Table, numeric: Sequence[str], wanted: re.Pattern[str]) -> None:
        self.table = table
        self._lines = array("q")
        texts: dict[str, list[str]] = {key: [] for key in table.columns if wanted.fullmatch(key)}
        kept = [(table.columns[key], cells.append) for key, cells in texts.items()]
        places, values = [table.columns[key] for key in numeric], array("f")
        for key in numeric:
            if table.header.count(key) > 1:
                raise InputError(
                    f'{table.path}, line {table.header_line}: two columns are "{key}".'
                )
        for row in table:
            self._lines.append(row.line)
            cells = row.cells
            try:
                values.extend([float(cells[place]) for place in places])
            except ValueError:
                values.extend([self._number(row[key], -1, key) for key in numeric])
            for place, keep in kept:
                keep(cells[place])
        self.numbers = np.array(values).reshape(len(self), len(numeric))
        self.texts = {key: cells for key, cells in texts.items() if any(map(has_value, cells))}
        """A column that is empty throughout is not here."""

    def __len__(self) -> int:
        return len(self._lines)

    def find(self, pattern: re.Pattern[str]) -> str:
        """The text column whose key fits, or the empty string."""
        return most_specific(pattern, self.texts)

    def floats(self, key: str) -> list[float]:
        """A text column as numbers, NaN where empty."""
        return [self._number(text, row, key) for row, text in enumerate(self.texts[key])]

    def cells(self, key: str) -> list[str]:
        """A text column; empty cells if there is none."""
        return self.texts.get(key) or [""] * len(self)

    def dictionaries(self, key: str, shape: type[T]) -> dict[int, T]:
        """By row, the filled cells of a column that holds Python's dictionaries."""
        parsed = {}
        for row, cell in enumerate(self.texts.get(key, ())):
            try:
                if has_value(cell):
                    parsed[row] = msgspec.json.decode(cell.replace("'", '"'), type=shape)
            except msgspec.DecodeError as error:
                raise self.error(row, f'"{key}" is not as expected: {error}.') from None
        return parsed

    def error(self, row: int, problem: str) -> InputError:
        """An error that names the row's line."""
        return InputError(f"{self.table.path}, line {self._lines[row]}: {problem}")

    def _number(self, text: str, row: int, key: str) -> float:
        try:
            return float(text.replace(",", "."))
        except ValueError:
            if not has_value(text):
                return math.nan
            raise self.error(row, f'"{key}" must be a number, but is "{text}".') from None


def has_value(cell: str) -> bool:
    """Whether a cell is neither empty nor some program's word for that."""
    return cell.strip().lower() not in _NO_VALUE


def most_specific(pattern: re.Pattern[str], keys: Iterable[str]) -> str:
    """The longest key that fits, `landmarkid` before `id`, or the empty string."""
    return max(filter(pattern.fullmatch, keys), key=len, default="")
