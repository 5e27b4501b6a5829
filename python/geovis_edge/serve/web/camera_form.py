"""What the page may see of a camera's table, and what it may put there.

Whoever has the page must gain no more than the page: no file of the box, no environment variable
and no stored password.
"""

import re
from collections.abc import Collection
from typing import Annotated, Any, Literal
from urllib.parse import quote

import msgspec

from geovis_edge.data.rule import LONGEST_NAME, Rule
from geovis_edge.errors import InputError
from geovis_edge.serve.settings import CameraSettings, Text
from geovis_edge.serve.site_file import VARIABLE
from geovis_edge.serve.site_text import Plain
from geovis_edge.serve.web.answers import version_of
from geovis_edge.video.source import without_secrets

_SCHEMES = ("rtsp", "rtsps", "http", "https", "rtmp", "rtmps", "srt", "udp")
_URL = re.compile(rf"(?i)({'|'.join(_SCHEMES)})://(?:\*\*\*@)?([^/].*)")
_HIDDEN = "***"
_DEFAULTS = msgspec.structs.asdict(CameraSettings(source=0))


class CameraForm(msgspec.Struct, forbid_unknown_fields=True):
    name: Annotated[str, msgspec.Meta(min_length=1, max_length=LONGEST_NAME)]
    source: Text | Annotated[int, msgspec.Meta(ge=0, le=255)] | None = None
    user: str = ""
    password: str = ""
    topic: Text | None = None
    model: Text = _DEFAULTS["model"]
    rotate: Literal[0, 90, 180, 270] = 0
    rules: list[Rule] = []
    model_rules: bool = True

    def __post_init__(self) -> None:
        if re.search(r"[\x00-\x1f\x7f]", self.name + "".join(rule.name for rule in self.rules)):
            raise ValueError("a name cannot hold a line break or another control character")


def shown(name: str, table: Plain) -> dict[str, Any]:
    """The form for a camera's table as its file has it, before any variable is put in."""
    form = {key: table.get(key, _DEFAULTS[key]) for key in ("topic", "model", "rotate", "rules")}
    form |= {"name": name, "source": _hidden(table.get("source"))}
    form |= {"model_rules": table.get("labels") != []}
    return form | {"version": version_of(form)}


def filled(table: Plain, form: CameraForm, models: Collection[str]) -> Plain:
    """The table with the form's values. The keys that the form lacks stay."""
    if form.model not in models:
        raise InputError(f"the model must be one of {', '.join(models)}.")
    labels = (table.get("labels") or None) if form.model_rules else []
    values = {
        "source": _source(table.get("source"), form),
        "topic": form.topic,
        "model": form.model,
        "rotate": form.rotate,
        "labels": labels,
        "rules": [_written(rule, table.get("rules", [])) for rule in form.rules],
    }
    for key, value in values.items():
        if isinstance(value, str) and value != table.get(key) and VARIABLE.search(value):
            raise InputError(f"{key}: only the site file itself can name an environment variable.")
    return {
        key: value
        for key, value in (table | values).items()
        if value != _DEFAULTS.get(key) or value == table.get(key, ...) or key == "source"
        if value is not None
    }


def _hidden(source: Any) -> Any:
    if not isinstance(source, str):
        return source
    return _HIDDEN if VARIABLE.match(source) else without_secrets(source)


def _source(stored: Any, form: CameraForm) -> Any:
    """What was hidden is kept only with the very address that it was stored with."""
    if not isinstance(form.source, str):
        return form.source
    if form.source == _hidden(stored) and not (form.user or form.password):
        return stored
    if not (url := _URL.fullmatch(form.source)) or not form.source.isprintable():
        raise InputError(
            "the address must be a camera's URL, such as rtsp://192.0.2.10/stream."
            f" It can begin with {', '.join(_SCHEMES)}."
        )
    scheme, rest = url[1].lower(), url[2]
    if rest.endswith(_HIDDEN) or (f"://{_HIDDEN}@" in form.source and not form.user):
        raise InputError(
            f"a stored password is not sent to another address. Type it again for {_HIDDEN}."
        )
    if form.password and not form.user:
        raise InputError("a password needs a user.")
    if form.user and "@" in rest.partition("/")[0]:
        raise InputError("give the user and password either in the address or in their fields.")
    login = f"{quote(form.user, safe='')}:{quote(form.password, safe='')}@" if form.user else ""
    return f"{scheme}://{login}{rest}"


def _written(rule: Rule, earlier: list[Plain]) -> Plain:
    """As it was written if it is unchanged, and else with whole seconds as people type them."""
    for table in earlier:
        if table.get("name") == rule.name and msgspec.convert(table, Rule, strict=False) == rule:
            return table
    plain: Plain = msgspec.json.decode(msgspec.json.encode(rule))
    return {k: int(v) if isinstance(v, float) and v.is_integer() else v for k, v in plain.items()}
