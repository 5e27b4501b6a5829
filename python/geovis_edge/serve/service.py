"""Puts the parts together, starts their threads, and stops them in order."""

import fcntl
import gc
import logging
import signal
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from functools import partial

from geovis_edge.errors import InputError
from geovis_edge.runtime.recognizer import Recognizer
from geovis_edge.serve.cameras.camera import Camera, Outlets
from geovis_edge.serve.cameras.fleet import Fleet
from geovis_edge.serve.delivery.broker import Broker
from geovis_edge.serve.delivery.outbox import Delivery
from geovis_edge.serve.delivery.webhook import post
from geovis_edge.serve.history.evidence import Evidence
from geovis_edge.serve.history.recorder import Recorder
from geovis_edge.serve.history.routes import history_routes
from geovis_edge.serve.history.store import Store
from geovis_edge.serve.metrics import Metrics
from geovis_edge.serve.problems import Problems
from geovis_edge.serve.settings import CameraSettings, Site
from geovis_edge.serve.site_file import blaming
from geovis_edge.serve.web.api import Api
from geovis_edge.serve.web.server import WebServer
from geovis_edge.serve.workers import Work, Worker, stop
from geovis_edge.video import Networks, is_video

logger = logging.getLogger(__name__)


class Service:
    """Runs a site in the background, from `with` to its end. A mistake is raised at the start."""

    def __init__(self, site: Site, load_model: Callable[[str], Recognizer] = Recognizer) -> None:
        self.site, self._load_model = site, load_model
        self.problems = Problems()
        self.cameras: dict[str, Camera] = {}
        """In the site's order, but for those added since. Copy it to go through it."""
        self.url = ""
        self._applying = threading.Lock()
        self.failure: BaseException | None = None
        """What ended one of the threads. The service is then no longer whole."""

    def __enter__(self) -> "Service":
        with ExitStack() as stack:
            self._stack = stack
            self._start()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def apply(self, site: Site) -> None:
        """Add, change and remove cameras to match `site`, from any thread.

        A mistake is raised, and changes nothing. A changed camera's open events end.
        """
        with self._applying:
            for key in Site.__struct_fields__:
                if key != "cameras" and getattr(site, key) != getattr(self.site, key):
                    raise InputError(f"{key}: this change needs a restart of the service.")
            self._fleet.prepare(site)()
            self.site = site

    def _start(self) -> None:
        site, problems = self.site, self.problems
        broker = Broker(site.mqtt, problems) if site.mqtt else None
        senders: dict[str, Callable[[bytes], None]] = {"mqtt": broker.send} if broker else {}
        if site.webhook:
            senders["webhook"] = partial(post, site.webhook)
        with blaming("database.path"):
            store = self._open_store(list(senders))
        deliveries = [Delivery(name, send, store, problems) for name, send in senders.items()]

        def wake_deliveries() -> None:
            for delivery in deliveries:
                delivery.due.set()

        evidence = Evidence(store, site)
        recorder = Recorder(store, site.database, problems, wake_deliveries, evidence)
        metrics = Metrics(self.cameras, store, recorder, problems)
        show = broker.show if broker else lambda *_: None
        outlets = Outlets(recorder.add, show, problems, evidence)
        fleet = self._fleet = Fleet(
            self.cameras,
            self._load_model,
            outlets,
            broker,
            Networks(site.threads, sum(map(_is_video, site.cameras.values()))),
            metrics.latency.observe,
            self._start_worker,
        )
        start_cameras = fleet.prepare(site)
        api = Api(self, metrics, history_routes(store, evidence))
        server = self._stack.enter_context(closing(WebServer(site.http, api.app)))
        self.url = server.url

        start_cameras()
        # Stopping goes backwards, so the last events are ended, then stored, then delivered.
        if broker:
            self._run({"broker": broker.run})
        self._run({delivery.name: delivery.run for delivery in deliveries}, wake_deliveries)
        self._stack.callback(recorder.check_all_stored)
        self._run({"recorder": recorder.run})
        self._stack.callback(fleet.close)
        self._run({"http": server.run_until, "zones files": api.layouts.watch})

    def _open_store(self, receivers: list[str]) -> Store:
        path = self.site.database.path
        path.parent.mkdir(parents=True, exist_ok=True)
        # A second service would end this one's open events. The kernel frees the lock at a crash.
        lock = self._stack.enter_context(path.with_name(f"{path.name}.lock").open("a"))
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another service is using {path}.") from None
        return self._stack.enter_context(closing(Store(path, receivers)))

    def _run(self, works: Mapping[str, Work], wake: Callable[[], None] = lambda: None) -> None:
        workers = [self._start_worker(name, work) for name, work in works.items()]
        self._stack.callback(stop, workers, wake)

    def _start_worker(self, name: str, work: Work) -> Worker:
        return Worker(name, work, self._fail)

    def _fail(self, error: BaseException) -> None:
        self.failure = self.failure or error


def _is_video(camera: CameraSettings) -> bool:
    return camera.source is not None and is_video(camera.source)


def serve(site: Site, load_model: Callable[[str], Recognizer] = Recognizer) -> None:
    """Run a site as this process's one job, until SIGINT or SIGTERM."""
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    # Python's 5 ms turns, and a collection that walks every module, would each hold frames up.
    sys.setswitchinterval(0.001)
    with Service(site, load_model) as service:
        gc.freeze()
        logger.info("Serving on %s", service.url)
        while not signals and not service.failure:
            time.sleep(0.1)
    # To exit is better than to run on in part, since a supervisor starts the service again.
    if service.failure:
        raise service.failure
