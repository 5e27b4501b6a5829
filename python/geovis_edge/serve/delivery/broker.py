"""The connection to the MQTT broker: tracks come in, events and retained states go out."""

import ssl
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from math import inf
from queue import Empty, SimpleQueue
from typing import Any

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from geovis_edge.serve.delivery.bulk_client import BulkClient
from geovis_edge.serve.delivery.outbox import BadMessageError, RefusedError
from geovis_edge.serve.delivery.retained import Retained
from geovis_edge.serve.delivery.topics import Topics
from geovis_edge.serve.problems import Problems
from geovis_edge.serve.settings import Mqtt
from geovis_edge.serve.site_file import blaming, in_plain_words

_KEEPALIVE_SECONDS = 15
_LAST_RETRY_SECONDS = 8
_ACKNOWLEDGE_SECONDS = 2.0
_LAST_STATES_SECONDS = 1.5
_MOST_IN_FLIGHT = 10  # paho does not heed the broker's own limit, so stay low.
_MOST_FILTERS = 8  # In one SUBSCRIBE. AWS IoT closes the connection at more.
_PACKET_OVERHEAD = 10
_UNSPECIFIED, _TOPIC_NOT_ALLOWED = 0x80, (0x87, 0x90)  # MQTT's reason codes.

Take = Callable[[bytes, bool], None]
"""Takes a payload, and whether it was retained."""


class Broker:
    """Connects in the background, and again whenever the connection is lost."""

    def __init__(self, settings: Mqtt, problems: Problems) -> None:
        self._problems, self._topics = problems, Topics(settings)
        self._retained = Retained(self._topics)
        self._listeners: dict[str, tuple[Take, ...]] = {}
        self._subscribing: dict[int | None, Sequence[str]] = {}
        self._subscriptions_lock = threading.Lock()
        self._unacknowledged: tuple[bytes, int] | None = None
        self._acknowledgements: SimpleQueue[tuple[int, ReasonCode]] = SimpleQueue()
        self._refused: dict[int, ReasonCode] = {}
        self._forbidden: set[str] = set()
        self._refusal: str | None = None
        self._largest_packet = inf
        self._is_ready = self._closing = False
        self._thread: threading.Thread | None = None

        # Only version 5 tells a publisher that the broker refused a message.
        client = self._client = BulkClient(
            CallbackAPIVersion.VERSION2,
            settings.client_id or settings.topic_prefix,
            protocol=MQTTProtocolVersion.MQTTv5,
        )
        if tls := bool(settings.tls or settings.tls_ca_certs or settings.tls_client_cert):
            client.tls_set_context(_tls_context(settings))
        client.username_pw_set(settings.user, settings.password)
        client.will_set(self._topics.available, "offline", qos=1, retain=True)
        client.max_inflight_messages_set(_MOST_IN_FLIGHT)
        client.reconnect_delay_set(1, _LAST_RETRY_SECONDS)
        client.on_pre_connect = self._on_pre_connect
        client.on_connect, client.on_connect_fail = self._on_connect, self._on_connect_fail
        client.on_disconnect, client.on_subscribe = self._on_disconnect, self._on_subscribe
        client.receive, client.on_publish = self._receive, self._on_publish
        port = settings.port or (8883 if tls else 1883)
        self._address = f"{settings.host}:{port}"
        client.connect_async(settings.host, port, _KEEPALIVE_SECONDS)

    def listen(self, topic: str, take: Take) -> None:
        """Give `take` each payload on the topic, beginning with the retained one."""
        with self._subscriptions_lock:
            self._listeners[topic] = (*self._listeners.get(topic, ()), take)
            if self._client.is_connected():
                self._subscribe([topic])

    def unlisten(self, topic: str, take: Take) -> None:
        with self._subscriptions_lock:
            self._listeners[topic] = tuple(t for t in self._listeners.get(topic, ()) if t != take)
            if not self._listeners[topic]:
                del self._listeners[topic]
                self._client.unsubscribe(topic)
                self._problems.resolve(f"mqtt topic {topic}")

    def show(
        self,
        camera: str,
        online: bool,
        in_use: Mapping[str, bool],
        people: Mapping[str, int],
        active: Mapping[str, bool],
    ) -> None:
        """Set the retained states of a camera, and of its zones, areas and rules."""
        self._retained.set(camera, self._topics.states(camera, online, in_use, people, active))

    def forget(self, camera: str) -> None:
        """Clear all that a camera has on the broker."""
        self._retained.set(camera, {})

    def run(self, stopping: threading.Event) -> None:
        """Publishes the states. Only under a thread of paho's own may others publish."""
        self._client.loop_start()
        while not stopping.is_set():
            (self._retained.due if self._is_ready else stopping).wait(0.1)
            self._publish_states()
            if self._thread and not self._thread.is_alive():
                raise RuntimeError("the MQTT client's thread has failed.")
        self._closing, deadline = True, time.monotonic() + _LAST_STATES_SECONDS
        while self._is_ready and self._retained.due.is_set() and time.monotonic() < deadline:
            self._publish_states()
        # Without a connection, the last will has said it.
        self._retain([(self._topics.available, "offline")])
        self._client.disconnect()
        self._client.loop_stop()

    def send(self, message: bytes) -> None:
        """Publish an event, and wait for the broker's acknowledgement. For one thread."""
        topic = self._topics.events
        if not self._client.is_connected():
            raise OSError("the broker is not connected")
        if self._is_too_large(topic, message):
            raise BadMessageError(f"the broker takes at most {self._largest_packet} bytes")
        # paho itself sends a message again after a reconnect, so it must get each only once.
        if self._unacknowledged is None or self._unacknowledged[0] != message:
            self._unacknowledged = message, 0
            self._unacknowledged = message, self._client.publish(topic, message, qos=1).mid
        try:
            while True:
                number, reason = self._acknowledgements.get(timeout=_ACKNOWLEDGE_SECONDS)
                if number == self._unacknowledged[1]:
                    break
        except Empty:
            raise OSError("the broker does not acknowledge") from None
        self._unacknowledged = None
        if reason.is_failure:
            raise RefusedError(f"the broker refused {topic}: {reason}")

    def _is_too_large(self, topic: str, payload: bytes) -> bool:
        """The broker would close the connection, and paho would send it again for ever."""
        return len(topic.encode()) + len(payload) + _PACKET_OVERHEAD > self._largest_packet

    def _publish_states(self) -> None:
        """A few at a time, so that no event waits behind thousands."""
        if self._is_ready:
            self._retain(self._retained.take(_MOST_IN_FLIGHT - 2))

    def _retain(self, states: Sequence[tuple[str, str]]) -> None:
        self._refused.clear()
        sent = [
            (topic, self._client.publish(topic, payload, qos=1, retain=True))
            for topic, payload in states
            if self._topics.family(topic) not in self._forbidden
            and not self._is_too_large(topic, payload.encode())
        ]
        if sent:
            with suppress(RuntimeError, ValueError):  # The connection is lost.
                sent[-1][1].wait_for_publish(_ACKNOWLEDGE_SECONDS)
        for topic, message in sent:
            reason = self._refused.get(message.mid)
            if reason is not None and reason.value in _TOPIC_NOT_ALLOWED:
                # Some brokers hang up after a refusal, so to send it again would never end.
                self._forbidden.add(family := self._topics.family(topic))
                text = f"the broker refused {family}: {reason}. Allow it, and restart the service."
                self._problems.report("mqtt states", text)
            elif reason is not None:
                self._problems.report("mqtt state", f"the broker refused {topic}: {reason}.", 60)

    def _subscribe(self, topics: Sequence[str]) -> None:
        options = SubscribeOptions(qos=0, noLocal=True)
        for start in range(0, len(topics), _MOST_FILTERS):
            group = topics[start : start + _MOST_FILTERS]
            _, number = self._client.subscribe([(topic, options) for topic in group])
            self._subscribing[number] = group

    def _on_pre_connect(self, *_: Any) -> None:
        self._thread = threading.current_thread()

    def _on_connect(self, _: Client, __: None, ___: Any, reason: ReasonCode, limits: Any) -> None:
        if reason.is_failure:
            self._refusal = f"{self._address} refused the connection: {reason}."
            return
        self._largest_packet = getattr(limits, "MaximumPacketSize", inf)
        self._problems.resolve("mqtt")
        with self._subscriptions_lock:
            self._subscribing.clear()
            # By our own filters, the broker shows what an earlier run left behind.
            self._subscribe([*self._listeners, *self._topics.filters()])

    def _on_connect_fail(self, *_: Any) -> None:
        error = sys.exc_info()[1]  # paho calls this while it handles the error.
        cause = in_plain_words(error) if isinstance(error, OSError) else error
        self._problems.report("mqtt", f"cannot connect to {self._address}: {cause}")

    def _on_disconnect(self, _: Client, __: None, ___: Any, reason: ReasonCode, *____: Any) -> None:
        refusal, self._refusal, self._is_ready = self._refusal, None, False
        if not self._closing:
            cause = "" if reason.value == _UNSPECIFIED else f": {reason}"
            lost = f"lost the connection to {self._address}{cause}."
            self._problems.report("mqtt", refusal or lost)

    def _on_subscribe(
        self, _: Client, __: None, number: int, reasons: list[ReasonCode], *_r: Any
    ) -> None:
        with self._subscriptions_lock:
            topics = self._subscribing.pop(number, ())
        for topic, reason in zip(topics, reasons, strict=False):
            if reason.is_failure and topic in self._listeners:
                text = f"the broker refused to send it: {reason}."
                self._problems.report(f"mqtt topic {topic}", text)
            else:
                self._problems.resolve(f"mqtt topic {topic}")
        # Not sooner, or the old states that paho sends again would come after the new ones.
        if not self._is_ready:
            self._retained.repeat()
            self._is_ready = True

    def _on_publish(self, _: Client, __: None, number: int, reason: ReasonCode, ___: Any) -> None:
        if reason.is_failure:
            self._refused[number] = reason
        if self._unacknowledged and self._unacknowledged[1] in (0, number):
            self._acknowledgements.put((number, reason))

    def _receive(self, name: bytes, payload: bytes, is_retained: bool) -> None:
        topic = name.decode(errors="replace")
        if listeners := self._listeners.get(topic):
            for take in listeners:
                take(payload, is_retained)
        elif is_retained and self._topics.is_own(topic):
            self._retained.found(topic)


def _tls_context(settings: Mqtt) -> ssl.SSLContext:
    with blaming("mqtt.tls_ca_certs"):
        context = ssl.create_default_context(cafile=settings.tls_ca_certs)
    if settings.tls_client_cert:
        with blaming("mqtt.tls_client_cert"):
            # An empty password makes an encrypted key an error, not a prompt.
            context.load_cert_chain(settings.tls_client_cert, settings.tls_client_key, "")
    return context
