"""Text, JSON and XML files, with errors that say where."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar
from xml.etree import ElementTree

import msgspec

from geovis_edge.errors import InputError

MAX_LINE_LENGTH = 32 << 20
MAX_DOCUMENT_BYTES = 1 << 30
_BINARY = re.compile(rb"(?!\xff\xfe|\xfe\xff).*?[\x00-\x08\x0e-\x19]", re.DOTALL)  # But not UTF-16.

T = TypeVar("T")


@contextmanager
def _utf8_only(path: Path, known: str = "text") -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        if _BINARY.match(error.object[:1024]):
            raise unknown_format(path, known) from error
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error


def read_lines(path: Path, newline: str | None = None) -> Iterator[str]:
    """The lines of a file, read as they are needed. `newline` is as in `open`."""
    with _utf8_only(path), path.open(encoding="utf-8-sig", newline=newline) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_LENGTH + 1), ""), 1):
            if len(line) > MAX_LINE_LENGTH:
                raise InputError(
                    f"{path}, line {number}: longer than the limit of {MAX_LINE_LENGTH >> 20} MiB."
                )
            yield line


def unknown_format(path: Path, known: str) -> InputError:
    """The error for a file that is in none of the `known` formats."""
    return InputError(f"{path} is not a format that we read. Expected {known}.")


def read_start(path: Path, known: str) -> str:
    """Enough of a file to tell which of the `known` text formats it is."""
    with _utf8_only(path, known), path.open(encoding="utf-8-sig") as file:
        return file.read(1 << 16).lstrip()


def check_document_size(path: Path) -> None:
    """Refuse a file that is too large to be parsed in one piece."""
    if (size := path.stat().st_size) > MAX_DOCUMENT_BYTES:
        raise InputError(
            f"{path} has {size >> 20} MiB, past the limit of {MAX_DOCUMENT_BYTES >> 20} MiB"
            " for this format. Split the recording."
        )


def read_json(path: Path, shape: type[T]) -> T:
    """A whole JSON file as the given type."""
    check_document_size(path)
    with _utf8_only(path):
        return parse_json(path.read_text(encoding="utf-8-sig"), shape, path)


def parse_json(text: str, shape: type[T], path: Path, line: int | None = None) -> T:
    """Parse a document, or the one `line` of a JSON Lines file."""
    if not text or text.isspace():
        raise InputError(f"{path} is empty.")
    try:
        try:
            return msgspec.json.decode(text, type=shape, strict=False)
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError:
            # Pose tools write NaN, which only Python's own parser takes.
            return msgspec.convert(json.loads(text), shape, strict=False)
    except json.JSONDecodeError as error:
        cut_off = error.pos >= len(text.rstrip()) or not text.rstrip().endswith(("}", "]"))
        problem = "cut off" if cut_off and text.lstrip()[:1] in "{[" else "not valid JSON"
        advice = " Delete that line to keep the rest." if line and line > 1 and cut_off else ""
        raise InputError(
            f"{path}, line {line or error.lineno}: {problem}"
            f" (column {error.colno}: {error.msg}).{advice}"
        ) from error
    except (msgspec.ValidationError, ValueError, RecursionError) as error:
        where = f"{path}, line {line}" if line else path
        raise InputError(f"{where}: {error}.") from error


def read_xml(path: Path, root_tag: str) -> ElementTree.Element:
    """The root of an XML file. The parser loads no outside entities and bounds their expansion."""
    check_document_size(path)
    try:
        root = ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path} is cut off or not valid XML: {error}.") from error
    if root.tag != root_tag:
        raise InputError(f"{path}: expected XML with the root <{root_tag}>, not <{root.tag}>.")
    return root


def xml_number(element: ElementTree.Element, attribute: str, path: Path) -> float:
    """An attribute that must be a finite number."""
    text = element.get(attribute)
    with suppress(ValueError):
        if math.isfinite(value := float(text or "")):
            return value
    raise InputError(f"{path}: <{element.tag}> needs a number as {attribute}, but has {text!r}.")
