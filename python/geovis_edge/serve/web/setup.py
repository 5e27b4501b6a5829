"""The routes that add, change and remove cameras, in the running service and in the site file."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from msgspec.structs import replace
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from geovis_edge.errors import GeoVisError, InputError
from geovis_edge.formats.atomic import atomic_output
from geovis_edge.formats.toml import parse_toml
from geovis_edge.runtime.card import Card
from geovis_edge.runtime.events.rules import default_rules, rule_labels
from geovis_edge.runtime.model_file import bundled_models, read_model
from geovis_edge.serve.cameras.rules import camera_rules
from geovis_edge.serve.settings import Site
from geovis_edge.serve.site_file import FiledSite, parse_site, site_text, writing_site
from geovis_edge.serve.site_text import Plain, with_camera
from geovis_edge.serve.web.answers import check_version, json_answer, read_body
from geovis_edge.serve.web.camera_form import CameraForm, filled, shown
from geovis_edge.serve.web.running import Running, no_camera
from geovis_edge.serve.zone_files import zones_path


class Setup:
    """The file is read anew each time, so that what was typed into it meanwhile is kept."""

    def __init__(self, service: Running, lock: threading.Lock) -> None:
        self._service, self._lock = service, lock

    def overview(self, request: Request) -> Response:
        site, _, tables = self._read()
        name = request.query_params.get("camera")
        listed = tables if name is None else {name: _table(tables, name)}
        models = {
            model: {"labels": rule_labels(card.person_labels), "rules": default_rules(card)}
            for model, card in self._cards(tables).items()
        }
        if name and (camera := self._service.cameras.get(name)):
            # `labels` and the times in its table shape the rules that its model brings.
            bare = replace(camera.settings, rules=[], labels=camera.settings.labels or None)
            own = models.get(listed[name].get("model", bare.model), {})
            own["rules"] = camera_rules(name, bare, camera.recognizer.card)
        cameras = [shown(name, table) for name, table in listed.items()]
        facts = {"file": site.file.name, "has_broker": site.mqtt is not None}
        return json_answer(facts | {"models": models, "cameras": cameras})

    async def camera(self, request: Request) -> Response:
        form = None if request.method == "DELETE" else await read_body(request, CameraForm)
        return json_answer(await run_in_threadpool(self._change, request, form))

    def _change(self, request: Request, form: CameraForm | None) -> dict[str, Any]:
        with self._lock:
            site, text, tables = self._read()
            old = None if request.method == "POST" else request.query_params.get("camera", "")
            new = form.name if form else None
            table = {} if old is None else _table(tables, old)
            if old is not None:
                conflict = "somebody else has changed this camera meanwhile."
                check_version(request, shown(old, table)["version"], conflict)
            if new != old and (new in tables or new in site.cameras):
                raise InputError(f'there is already a camera "{new}".')
            if form and form.topic and site.mqtt is None:
                raise InputError(f"a topic needs [mqtt] in {site.file.name}, and then a restart.")
            if form:
                table = filled(table, form, {*self._cards(tables), table.get("model", "lobby")})
            with _without_keys(site, new):
                self._commit(site, with_camera(text, old, new, table), old, new)
            return shown(form.name, table) if form else {}

    def _commit(self, site: FiledSite, text: str, old: str | None, new: str | None) -> None:
        """Both the file and the service change, or neither."""
        filed = parse_site(text, site.file).cameras
        cameras = {name: kept for name, kept in site.cameras.items() if name != old or old == new}
        changed = replace(site, cameras=cameras | ({} if new is None else {new: filed[new]}))
        with ExitStack() as undo:
            if old in site.cameras and new not in (None, old):
                _copy_zones(site, str(old), changed, str(new))
            with writing_site(text, site.file):
                self._service.apply(changed)
                undo.callback(self._service.apply, site)
            undo.pop_all()

    def _read(self) -> tuple[FiledSite, str, dict[str, Plain]]:
        """The running site, and its file's text and cameras."""
        if not isinstance(site := self._service.site, FiledSite):
            raise HTTPException(404, "this service was started from a program, with no site file.")
        text = site_text(site.file, site.first_text)
        parse_site(text, site.file)  # A mistake that was typed meanwhile is named.
        return site, text, parse_toml(text).get("cameras", {})

    def _cards(self, tables: dict[str, Plain]) -> dict[str, Card]:
        """The bundled models, and those that the file names, as it names them."""
        cameras = self._service.cameras.copy()
        running = {
            table["model"]: cameras[name].recognizer.card
            for name, table in tables.items()
            if "model" in table and name in cameras
        }
        return running | _bundled_cards()


@cache
def _bundled_cards() -> dict[str, Card]:
    live = (name for name in bundled_models() if not name.endswith("-offline"))
    return {name: read_model(name).card for name in live}


def _table(tables: dict[str, Plain], name: str) -> Plain:
    if name not in tables:
        raise no_camera(name)
    return tables[name]


def _copy_zones(site: Site, old: str, changed: Site, new: str) -> None:
    """A camera that is renamed keeps its zones, though their file is named after it."""
    source, target = zones_path(site, old), zones_path(changed, new)
    is_named = changed.cameras[new].zones is not None
    if not is_named and source.exists() and not (target.exists() and target.samefile(source)):
        with atomic_output(target) as draft:
            shutil.copyfile(source, draft)


@contextmanager
def _without_keys(site: FiledSite, name: str | None) -> Iterator[None]:
    """The form has no use for the file's name and the camera's key before a mistake."""
    try:
        yield
    except GeoVisError as error:
        text = str(error).removeprefix(f"{site.file}: ").removeprefix(f"cameras.{name}")
        raise InputError(text.lstrip(".: ")) from None
