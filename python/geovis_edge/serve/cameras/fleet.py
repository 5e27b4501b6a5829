"""The cameras of a running service, as they are added, changed and removed."""

from collections.abc import Callable
from functools import partial

from geovis_edge.errors import InputError
from geovis_edge.runtime.recognizer import Recognizer
from geovis_edge.serve.cameras.camera import Camera, Layout, Outlets
from geovis_edge.serve.cameras.feed import Feed
from geovis_edge.serve.cameras.stepper import Stepper
from geovis_edge.serve.delivery.broker import Broker
from geovis_edge.serve.settings import Site
from geovis_edge.serve.site_file import blaming
from geovis_edge.serve.workers import Work, Worker, stop
from geovis_edge.serve.zone_files import read_camera_layout
from geovis_edge.video import Networks

_HANDS_BYTES, _HANDS_BYTES_FOR_ONE = 64 << 20, 16 << 20
_ENDING_SECONDS = 60.0  # To end a thousand cameras' events takes seconds, and none may be lost.


class Fleet:
    """Each model has a thread, and so has each camera with a source of its own."""

    def __init__(
        self,
        cameras: dict[str, Camera],
        load_model: Callable[[str], Recognizer],
        outlets: Outlets,
        broker: Broker | None,
        networks: Networks,
        observe_latency: Callable[[float], None],
        start: Callable[[str, Work], Worker],
    ) -> None:
        self._cameras, self._load_model, self._outlets = cameras, load_model, outlets
        self._broker, self._observe_latency, self._start = broker, observe_latency, start
        self._networks = networks
        self._steppers: dict[str, Stepper] = {}
        self._stepping: dict[str, Worker] = {}
        self._feeds: dict[str, tuple[Feed, Worker]] = {}

    def prepare(self, site: Site) -> Callable[[], None]:
        """Check and load the cameras that are new or changed. Nothing changes until the call."""
        steppers = dict(self._steppers)
        made = {
            name: self._make(site, name, steppers)
            for name, settings in site.cameras.items()
            if name not in self._cameras or self._cameras[name].settings != settings
        }
        return partial(self._switch, site, steppers, made)

    def close(self) -> None:
        """End every camera's events."""
        for feed, worker in self._feeds.values():
            worker.stopping.set()
            feed.close()
        stop(worker for _, worker in self._feeds.values())
        stop(self._stepping.values(), seconds=_ENDING_SECONDS)

    def _make(
        self, site: Site, name: str, steppers: dict[str, Stepper]
    ) -> tuple[Camera, Feed | None]:
        settings = site.cameras[name]
        if settings.model not in steppers:
            with blaming(f"cameras.{name}.model"):
                recognizer = self._load_model(settings.model)
                recognizer.stream(recognizer.card.joints, (1, 1))  # Refuses an offline model.
            steppers[settings.model] = Stepper(recognizer, self._observe_latency)
        if settings.still and not settings.still.is_file():
            raise InputError(f"cameras.{name}.still: there is no file {settings.still}.")
        model, layout = steppers[settings.model].model, Layout(*read_camera_layout(site, name))
        budget = min(_HANDS_BYTES // len(site.cameras), _HANDS_BYTES_FOR_ONE)
        camera = Camera(name, settings, model, layout, self._outlets, budget)
        return camera, None if settings.source is None else Feed(
            camera, settings.source, self._networks
        )

    def _switch(
        self, site: Site, steppers: dict[str, Stepper], made: dict[str, tuple[Camera, Feed | None]]
    ) -> None:
        for name in [name for name in self._cameras if name in made or name not in site.cameras]:
            self._remove(self._cameras[name], is_replaced=name in made)
        models = {settings.model for settings in site.cameras.values()}
        self._steppers = {model: stepper for model, stepper in steppers.items() if model in models}
        for model in self._stepping.keys() - models:
            self._stepping.pop(model).stopping.set()
        for model in models - self._stepping.keys():
            self._stepping[model] = self._start(f"model {model}", steppers[model].run)
        for camera, feed in made.values():
            self._add(camera, feed)

    def _add(self, camera: Camera, feed: Feed | None) -> None:
        earlier = self._cameras.get(camera.name)
        if earlier and earlier.settings.origin == camera.settings.origin:
            camera.hands, camera.inbox.view = earlier.hands, camera.inbox.view or earlier.inbox.view
        self._cameras[camera.name] = camera
        self._steppers[camera.settings.model].add(camera)
        if feed:
            self._feeds[camera.name] = feed, self._start(f"feed {camera.name}", feed.run)
        elif self._broker and camera.settings.topic:
            self._broker.listen(camera.settings.topic, camera.receive)

    def _remove(self, camera: Camera, is_replaced: bool) -> None:
        if camera.name in self._feeds:
            feed, worker = self._feeds.pop(camera.name)
            worker.stopping.set()
            feed.close()
        elif self._broker and camera.settings.topic:
            self._broker.unlisten(camera.settings.topic, camera.receive)
        self._steppers[camera.settings.model].remove(camera, "reset" if is_replaced else "stopped")
        if not is_replaced:
            del self._cameras[camera.name]
            if self._broker:
                self._broker.forget(camera.name)
