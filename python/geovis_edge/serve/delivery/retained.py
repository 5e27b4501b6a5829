"""The retained messages that the broker should have, and those that have yet to go out."""

import threading
from collections import deque
from collections.abc import Mapping

from geovis_edge.serve.delivery.topics import RESTING, State, Topics

_SLACK = 1000


class Retained:
    """Any thread may use it. `due` is set while messages wait."""

    def __init__(self, topics: Topics) -> None:
        self.due = threading.Event()
        self._topics, self._lock = topics, threading.Lock()
        self._states: dict[str, Mapping[State, str]] = {}
        self._payloads: dict[str, str] = {}
        self._queue: deque[tuple[str, str]] = deque()
        self._longest_queue = _SLACK

    def set(self, camera: str, states: Mapping[State, str]) -> None:
        """Replace all of a camera's states."""
        with self._lock:
            before = self._states.pop(camera, {})
            if states:
                self._states[camera] = states
            for state, payload in states.items():
                if before.get(state) != payload:
                    self._put({self._topics.topic(state): payload})
                if state not in before:
                    self._put(self._topics.discovery(*state))
            for state in before.keys() - states.keys():
                for topic in (self._topics.topic(state), *self._topics.discovery(*state)):
                    del self._payloads[topic]
                    self._clear(topic)

    def found(self, topic: str) -> None:
        """Take a retained topic of ours that the broker has. It may be from an earlier run."""
        with self._lock:
            if topic not in self._payloads:
                self._clear(topic)

    def repeat(self) -> None:
        """For a new connection: every state, and then that they hold."""
        with self._lock:
            available = self._topics.available
            gone = [(t, p) for t, p in self._queue if t not in self._payloads and t != available]
            self._queue = deque([*gone, *self._payloads.items(), (available, "online")])
            self.due.set()

    def take(self, most: int) -> list[tuple[str, str]]:
        with self._lock:
            taken = [self._queue.popleft() for _ in range(min(most, len(self._queue)))]
            if not self._queue:
                self.due.clear()
            return taken

    def _put(self, payloads: Mapping[str, str]) -> None:
        self._payloads.update(payloads)
        for topic, payload in payloads.items():
            self._enqueue(topic, payload)

    def _clear(self, topic: str) -> None:
        if resting := RESTING.get(topic.rpartition("/")[2]):
            self._enqueue(topic, resting)
        self._enqueue(topic, "")

    def _enqueue(self, topic: str, payload: str) -> None:
        self._queue.append((topic, payload))
        if len(self._queue) > self._longest_queue:
            # The broker is slower than the changes, so each topic skips to its newest.
            newest = {(t, bool(p)): (place, t, p) for place, (t, p) in enumerate(self._queue)}
            self._queue = deque((t, p) for _, t, p in sorted(newest.values()))
            self._longest_queue = 2 * len(self._queue) + _SLACK
        self.due.set()
