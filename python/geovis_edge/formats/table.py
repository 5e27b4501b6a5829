"""CSV tables as people save them: any delimiter, a title above, columns in any order and case."""

import csv
import re
import string
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from geovis_edge.errors import InputError
from geovis_edge.formats.spreadsheet import name_from_cell
from geovis_edge.formats.text import read_lines

MAX_LINES_ABOVE_HEADER = 200
_DELIMITERS = ",;\t|"


def keyword(text: str) -> str:
    """A word without its letter case, its full-width forms, or the marks around it."""
    return unicodedata.normalize("NFKC", text).casefold().strip(string.whitespace + ".")


def column_key(title: str) -> str:
    """`Start (s)` and `START` are both `start`."""
    return re.sub(r"[(\[](s|sec|secs|seconds)[)\]]|[\W_]", "", keyword(title))


@dataclass(frozen=True)
class Row:
    """A row's cells by column key. A column that the table lacks is empty."""

    table: "Table"
    line: int
    cells: list[str]

    def __getitem__(self, column: str) -> str:
        index = self.table.columns.get(column)
        return "" if index is None else self.cells[index]

    @property
    def where(self) -> str:
        return f"{self.table.path}, line {self.line}"

    def filled(self, column: str) -> str:
        """A cell that must not be empty."""
        if not self[column].strip():
            raise InputError(f'{self.where}: "{column}" is empty.')
        return self[column]

    def name(self, column: str) -> str:
        """The text in a cell that must not be empty."""
        return name_from_cell(self.filled(column))


@dataclass(frozen=True)
class Table:
    """Iterates the rows below the header, without the blank ones."""

    path: Path
    delimiter: str
    header_line: int
    titles: list[str]
    header: list[str]
    """The key of each column."""
    columns: dict[str, int]

    @classmethod
    def find(cls, path: Path, is_header: Callable[[set[str]], bool]) -> "Table | None":
        """The table under the first line whose column keys pass the test."""
        for number, line in enumerate(islice(read_lines(path), MAX_LINES_ABOVE_HEADER), 1):
            for delimiter in _DELIMITERS:
                _, cells = next(read_cells(path, delimiter, iter([line]), strict=False))
                header = [column_key(cell) for cell in cells]
                if is_header(set(header)):
                    columns = {key: index for index, key in enumerate(header) if key}
                    return cls(path, delimiter, number, cells, header, columns)
        return None

    @classmethod
    def with_columns(cls, path: Path, required: Sequence[str]) -> "Table":
        """The table that has these columns, or an error that names the missing ones."""
        table = cls.find(path, lambda keys: keys.issuperset(required))
        if table is None:
            nearest = cls.find(path, lambda keys: 2 * len(keys & set(required)) >= len(required))
            expected = f"expected a header with the columns {', '.join(required)}"
            if nearest is None:
                raise InputError(f"{path}: {expected}, but found none.")
            missing = ", ".join(key for key in required if key not in nearest.columns)
            raise InputError(
                f"{path}, line {nearest.header_line}: {expected}, but it lacks {missing}."
            )
        for key in required:
            if table.header.count(key) > 1:
                raise InputError(f'{path}, line {table.header_line}: two columns are "{key}".')
        return table

    def __iter__(self) -> Iterator[Row]:
        width = len(self.header)
        lines = islice(read_lines(self.path, newline=""), self.header_line, None)
        for line, cells in read_cells(self.path, self.delimiter, lines, self.header_line):
            if not any(map(str.strip, cells)) or self._is_header(cells):
                continue
            row = Row(self, line, cells + [""] * (width - len(cells)))
            if any(map(str.strip, cells[width:])):
                raise InputError(
                    f"{row.where}: {len(cells)} cells, but the header has {width}."
                    f" Put quotes around a value that holds {self.delimiter!r}."
                )
            yield row

    def _is_header(self, cells: list[str]) -> bool:
        """Files that were pasted together repeat it."""
        return cells[0][:1].isdigit() == self.titles[0][:1].isdigit() and all(
            column_key(cell) == key for cell, key in zip(cells, self.header, strict=False)
        )


def read_cells(
    path: Path, delimiter: str, lines: Iterator[str], skipped: int = 0, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line number and its cells."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = skipped + 1
    try:
        for cells in reader:
            yield line, cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: not valid CSV ({error}).") from error
