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
from geovis_edge.serve.broker import Broker
from geovis_edge.serve.camera import Camera, Outlets
from geovis_edge.serve.delivery import Delivery
from geovis_edge.serve.feed import Feed
from geovis_edge.serve.metrics import Metrics
from geovis_edge.serve.problems import Problems
from geovis_edge.serve.recorder import Recorder
from geovis_edge.serve.settings import Site
from geovis_edge.serve.site_file import blaming
from geovis_edge.serve.stepper import Stepper
from geovis_edge.serve.store import Store
from geovis_edge.serve.web.api import Api
from geovis_edge.serve.web.server import WebServer
from geovis_edge.serve.webhook import post
from geovis_edge.serve.zone_files import ZoneFiles

Work = Callable[[threading.Event], None]
"""Runs until the event is set."""

_HANDS_BYTES, _HANDS_BYTES_FOR_ONE = 64 << 20, 16 << 20
_STOP_SECONDS = 3.0

logger = logging.getLogger(__name__)


class Service:
    """Runs a site in the background, from `with` to its end. A mistake is raised at the start."""

    def __init__(self, site: Site, load_model: Callable[[str], Recognizer] = Recognizer) -> None:
        self._site, self._load_model = site, load_model
        self.problems = Problems()
        self.cameras: dict[str, Camera] = {}
        self.url = ""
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

    def _start(self) -> None:
        site, problems = self._site, self.problems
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

        recorder = Recorder(store, site.database, problems, wake_deliveries)
        metrics, zone_files = Metrics(self.cameras, store, recorder, problems), ZoneFiles(site)
        outlets = Outlets(recorder.add, broker.show if broker else lambda *_: None, problems)
        steppers, feeds = self._add_cameras(zone_files, outlets, metrics), {}
        for name, camera in self.cameras.items():
            if camera.settings.source is not None:
                feeds[f"feed {name}"] = Feed(camera, camera.settings.source).run
            elif broker and camera.settings.topic:
                broker.listen(camera.settings.topic, camera.receive)
        app = Api(self.cameras, store, zone_files, metrics, problems).app(site.http.token)
        server = self._stack.enter_context(closing(WebServer(site.http, app)))
        self.url = server.url

        # Stopping goes backwards, so the last events are ended, then stored, then delivered.
        if broker:
            self._run({"broker": broker.run})
        self._run({delivery.name: delivery.run for delivery in deliveries}, wake_deliveries)
        self._run({"recorder": recorder.run})
        self._run({f"model {model}": stepper.run for model, stepper in steppers.items()})
        self._run(feeds)
        self._run({"http": server.run_until})

    def _open_store(self, receivers: list[str]) -> Store:
        path = self._site.database.path
        path.parent.mkdir(parents=True, exist_ok=True)
        # A second service would end this one's open events. The kernel frees the lock at a crash.
        lock = self._stack.enter_context(path.with_name(f"{path.name}.lock").open("a"))
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another service is using {path}.") from None
        return self._stack.enter_context(closing(Store(path, receivers)))

    def _add_cameras(
        self, zone_files: ZoneFiles, outlets: Outlets, metrics: Metrics
    ) -> dict[str, Stepper]:
        steppers: dict[str, Stepper] = {}
        budget = min(_HANDS_BYTES // max(len(self._site.cameras), 1), _HANDS_BYTES_FOR_ONE)
        for name, settings in self._site.cameras.items():
            if settings.model not in steppers:
                with blaming(f"cameras.{name}.model"):
                    recognizer = self._load_model(settings.model)
                    recognizer.stream(recognizer.card.joints, (1, 1))  # Refuses an offline model.
                steppers[settings.model] = Stepper(recognizer, metrics.latency.observe)
            if settings.still and not settings.still.is_file():
                raise InputError(f"cameras.{name}.still: there is no file {settings.still}.")
            stepper, zones = steppers[settings.model], zone_files.read(name)
            self.cameras[name] = Camera(
                name, settings, stepper.recognizer, zones, outlets, stepper.filled, budget
            )
            stepper.cameras.append(self.cameras[name])
        return steppers

    def _run(self, works: Mapping[str, Work], wake: Callable[[], None] = lambda: None) -> None:
        stopping = threading.Event()

        def guarded(work: Work) -> None:
            try:
                work(stopping)
            except BaseException as error:
                self.failure = self.failure or error

        def stop() -> None:
            stopping.set()
            wake()
            # A thread that waits for a dead camera or receiver is left behind.
            deadline = time.monotonic() + _STOP_SECONDS
            for thread in threads:
                thread.join(max(deadline - time.monotonic(), 0))

        threads = [
            threading.Thread(target=guarded, args=[work], name=name, daemon=True)
            for name, work in works.items()
        ]
        for thread in threads:
            thread.start()
        self._stack.callback(stop)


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
