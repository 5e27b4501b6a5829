"""Changing one camera in the text of a site file, and leaving the rest as its author wrote it."""

import re
import uuid
from collections.abc import Callable, MutableMapping
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AoT, InlineTable, Table

from geovis_edge.errors import InputError
from geovis_edge.formats.toml import parse_toml

Plain = dict[str, Any]

_COMMENTED_HEADER = re.compile(r"(?m)((?:^[ \t]*#.*\n)+)([ \t]*\[.*\].*)$")


def with_camera(text: str, old: str | None, new: str | None, table: Plain) -> str:
    """The text with the camera `old` as `new` and `table`. None for either adds or removes one."""
    wanted = parse_toml(text)
    cameras = wanted.setdefault("cameras", {})
    cameras.pop(old, None)
    if new is not None:
        cameras[new] = table
    newline = "\r\n" if "\r\n" in text else "\n"
    with suppress(TOMLKitError, ValueError):
        tied, untie = _tie_comments(text.replace(newline, "\n"))
        changed = untie(_changed(tomlkit.parse(tied), old, new, table))
        # tomlkit can misplace a key among dotted and scattered tables.
        if {"cameras": {}} | parse_toml(changed) == wanted:
            return changed.replace("\n", newline)
    raise InputError(
        "the site file is laid out in a way that cannot be changed from here."
        " Give each camera a [cameras.NAME] table of its own."
    )


def _changed(document: Any, old: str | None, new: str | None, table: Plain) -> str:
    cameras = document.get("cameras", {})
    if old is not None and old == new:
        _update(cameras[old], table)
        return tomlkit.dumps(document)
    earlier = None if old is None else cameras.pop(old)
    if new is None:
        return tomlkit.dumps(document)
    if isinstance(earlier, InlineTable) or _has_header(earlier):
        cameras[new] = earlier
    elif isinstance(cameras, InlineTable):
        cameras[new] = tomlkit.inline_table()
    else:
        added = tomlkit.dumps({"cameras": {new: table}})
        return f"{tomlkit.dumps(document).rstrip()}\n\n{added}".lstrip()
    _update(cameras[new], table)
    return tomlkit.dumps(document)


def _update(written: MutableMapping[str, Any], wanted: Plain) -> None:
    for key, value in wanted.items():
        if key not in written or written[key] != value:
            written[key] = _rules(written, value) if key == "rules" else value
    for key in written.keys() - wanted.keys():
        del written[key]


def _rules(camera: MutableMapping[str, Any], rules: list[Plain]) -> Any:
    """A rule that keeps its name keeps its table, with the comments in it."""
    earlier = camera.get("rules", tomlkit.aot() if _has_header(camera) else [])
    is_headed = isinstance(earlier, AoT)
    by_name = {rule["name"]: rule for rule in earlier}
    written: Any = tomlkit.aot() if is_headed else tomlkit.array()
    for rule in rules:
        table = by_name.pop(rule["name"], tomlkit.table() if is_headed else tomlkit.inline_table())
        _update(table, rule)
        written.append(table)
    return written


def _has_header(table: Any) -> bool:
    return isinstance(table, Table) and not table.is_super_table()


def _tie_comments(text: str) -> tuple[str, Callable[[str], str]]:
    """tomlkit counts the comment above a header to the table before, and would delete it with that.

    So while the text is changed, a mark on the header's own line stands for the comment.
    """
    mark, comments = f" #{uuid.uuid4().hex}:", []

    def tie(match: re.Match[str]) -> str:
        comments.append(match[1])
        return f"{match[2]}{mark}{len(comments) - 1}" if match.start() else match[0]

    def untie(changed: str) -> str:
        return re.sub(rf"(?m)^(.*){mark}(\d+)$", lambda m: comments[int(m[2])] + m[1], changed)

    return _COMMENTED_HEADER.sub(tie, text), untie
