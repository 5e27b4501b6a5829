"""Reading a site's TOML file, with errors that name the key."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from geovis_edge.errors import GeoVisError, InputError
from geovis_edge.formats.atomic import PathLike, atomic_output
from geovis_edge.formats.text import read_lines
from geovis_edge.formats.toml import convert, parse_toml
from geovis_edge.serve.settings import CameraSettings, Database, Site
from geovis_edge.video.source import Source, without_secrets

VARIABLE = re.compile(r"\$?\{(GEOVIS_\w+)\}")
_DEEPEST = 8


class FiledSite(Site, frozen=True, kw_only=True):
    """A site whose cameras the page can change, since it has a file to keep them in."""

    file: Path
    first_text: str = ""
    """What the file is taken to hold until it exists."""
    simulated: bool = False


@contextmanager
def blaming(key: str) -> Iterator[None]:
    """Put the key at fault before an error's text."""
    try:
        yield
    except GeoVisError as error:
        raise type(error)(f"{key}: {error}") from None
    except OSError as error:
        raise InputError(f"{key}: {in_plain_words(error)}") from None


def in_plain_words(error: OSError) -> str:
    if error.strerror is None:
        return str(error)
    return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."


def read_site(path: PathLike) -> FiledSite:
    """Read and check the file. Its paths start at its own folder."""
    return parse_site("".join(read_lines(Path(path))), Path(path))


def parse_site(text: str, path: Path) -> FiledSite:
    """The site that a file at `path` would give if it held `text`."""
    folder = path.absolute().parent
    with blaming(str(path)):
        tables = _with_variables(parse_toml(text))
        # msgspec does not say which entry of a mapping is at fault.
        if isinstance(cameras := tables.get("cameras"), dict):
            for name, table in cameras.items():
                camera = convert(table, CameraSettings, f"cameras.{name}", folder)
                cameras[name] = _located(camera, folder)
        if isinstance(database := tables.setdefault("database", {}), dict):
            database.setdefault("path", str(Database().path))
        site = convert(tables, Site, "", folder)
    return FiledSite(**asdict(site), file=path.absolute(), first_text=text)


def site_text(path: Path, missing: str) -> str:
    return "".join(read_lines(path, newline="")) if path.exists() else missing


@contextmanager
def writing_site(text: str, path: Path) -> Iterator[None]:
    """Write the file if the block succeeds. With a password in it, it is for its owner alone."""
    try:
        with atomic_output(path) as draft:
            draft.write_bytes(text.encode())
            yield
            if _holds_secret(parse_toml(text)):
                # The draft takes the mode of the file that it replaces.
                (path if path.exists() else draft).chmod(0o600)
    except OSError as error:
        raise OSError(f"{path} cannot be written: {error.strerror}.") from None


def _holds_secret(tables: dict[str, Any]) -> bool:
    """Whether a password, token or key may stand in the file itself."""
    sources = [str(camera.get("source", "")) for camera in tables.get("cameras", {}).values()]
    webhook = tables.get("webhook", {})
    secrets = [
        *(url for url in (*sources, webhook.get("url", "")) if without_secrets(url) != url),
        *webhook.get("headers", {}).values(),
        tables.get("mqtt", {}).get("password"),
        tables.get("http", {}).get("token"),
    ]
    return any(secret and not VARIABLE.fullmatch(secret) for secret in secrets)


def _with_variables(value: Any, *keys: str) -> Any:
    if len(keys) > _DEEPEST:
        raise InputError(f"{'.'.join(keys)}: its tables are nested too deeply.")
    if isinstance(value, dict):
        return {key: _with_variables(inner, *keys, key) for key, inner in value.items()}
    if not isinstance(value, str):
        return value
    for name in VARIABLE.findall(value):
        if name not in os.environ:
            raise InputError(f"{'.'.join(keys)}: the environment variable {name} is not set.")
    return VARIABLE.sub(lambda match: os.environ[match[1]], value)


def _located(camera: CameraSettings, folder: Path) -> CameraSettings:
    """Place the values that may be a name or a path."""
    if Path(camera.model).suffix:
        camera = replace(camera, model=str(folder / Path(camera.model).expanduser()))
    if camera.appearance and Path(camera.appearance).suffix:
        camera = replace(camera, appearance=str(folder / Path(camera.appearance).expanduser()))
    if camera.source is not None and (file := Source.of(camera.source).path):
        camera = replace(camera, source=str(folder / file.expanduser()))
    return camera
