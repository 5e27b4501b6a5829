"""The service's figures, for Prometheus."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from geovis_edge.serve.cameras.camera import Camera
from geovis_edge.serve.history.database import DatabaseError
from geovis_edge.serve.history.recorder import Recorder
from geovis_edge.serve.history.store import Store
from geovis_edge.serve.problems import Problems

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0)


class Metrics(Collector):
    """Reads the counts when it is asked, so that a frame pays for the histogram alone."""

    def __init__(
        self,
        cameras: Mapping[str, Camera],
        store: Store,
        recorder: Recorder,
        problems: Problems,
    ) -> None:
        self._cameras, self._store = cameras, store
        self._recorder, self._problems = recorder, problems
        self.registry = CollectorRegistry()
        self.latency = Histogram(
            "geovis_decision_seconds",
            "From a frame's arrival to its decision.",
            buckets=_BUCKETS,
            registry=self.registry,
        )
        ProcessCollector(registry=self.registry)
        self.registry.register(self)

    def collect(self) -> Iterator[Metric]:
        online = GaugeMetricFamily("geovis_camera_online", "1 or 0.", labels=["camera"])
        in_use = GaugeMetricFamily("geovis_zone_in_use", "1 or 0.", labels=["camera", "zone"])
        people = GaugeMetricFamily("geovis_area_people", "At present.", labels=["camera", "area"])
        active = GaugeMetricFamily("geovis_rule_active", "1 or 0.", labels=["camera", "rule"])
        slowed = GaugeMetricFamily("geovis_video_slowdown", "1 is none.", labels=["camera"])
        frames = CounterMetricFamily("geovis_frames", "By fate.", labels=["camera", "result"])
        for name, camera in list(self._cameras.items()):
            online.add_metric([name], camera.online)
            frames.add_metric([name, "decided"], camera.frames)
            frames.add_metric([name, "refused"], camera.refused)
            frames.add_metric([name, "dropped"], camera.inbox.dropped)
            slowed.add_metric([name], camera.slowed)
            for family, states in (
                (in_use, camera.in_use),
                (people, camera.people),
                (active, camera.holding),
            ):
                for place, state in states.items():
                    family.add_metric([name, place], state)
        waiting = GaugeMetricFamily("geovis_messages_waiting", "Starts and ends.", labels=["for"])
        waiting.add_metric(["database"], len(self._recorder.waiting))
        aside = GaugeMetricFamily("geovis_messages_set_aside", "Refused.", labels=["by"])
        with suppress(DatabaseError):  # The other figures matter most when the disk fails.
            for receiver in self._store.receivers:
                waiting.add_metric([receiver], self._store.backlog(receiver))
                aside.add_metric([receiver], self._store.count_set_aside(receiver))
        yield from (online, in_use, people, active, slowed, frames, waiting, aside)
        yield CounterMetricFamily("geovis_messages_lost", "Past a limit.", self._recorder.lost)
        yield GaugeMetricFamily("geovis_problems", "At present.", len(self._problems.current()))
