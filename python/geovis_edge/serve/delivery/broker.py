"""The connection to the MQTT broker: tracks come in, events and retained states go out."""

import socket
import ssl
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any
from urllib.parse import quote

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from geovis_edge.serve.problems import Problems
from geovis_edge.serve.settings import Mqtt
from geovis_edge.serve.site_file import blaming

_KEEPALIVE_SECONDS = 15
_LAST_RETRY_SECONDS = 8
_ACKNOWLEDGE_SECONDS = 2.0
_MOST_IN_FLIGHT = 10  # paho does not heed the broker's own limit, so stay low.
_RESTING = {"status": "offline", "in_use": "OFF"}


def topic_level(name: str) -> str:
    """A name as one level of a topic, with percent escapes for what MQTT would act on."""
    return "".join(c if c.isprintable() and c not in "/+#%" else quote(c, safe="") for c in name)


class Broker:
    """Connects in the background, and again whenever the connection is lost."""

    def __init__(self, settings: Mqtt, problems: Problems) -> None:
        self._problems, self._prefix = problems, settings.topic_prefix
        self._listeners: dict[str, list[Callable[[bytes, bool], None]]] = defaultdict(list)
        self._states: dict[str, dict[str, str]] = {}
        self._states_lock = threading.Lock()
        self._unacknowledged: tuple[bytes, int] | None = None
        self._acknowledgements: SimpleQueue[tuple[int, ReasonCode]] = SimpleQueue()
        self._refusal: str | None = None
        self._closing = False
        self._thread: threading.Thread | None = None

        # Only version 5 tells a publisher that the broker refused a message.
        client = self._client = Client(
            CallbackAPIVersion.VERSION2,
            settings.client_id or self._prefix,
            protocol=MQTTProtocolVersion.MQTTv5,
        )
        if tls := bool(settings.tls or settings.tls_ca_certs or settings.tls_client_cert):
            client.tls_set_context(_tls_context(settings))
        client.username_pw_set(settings.user, settings.password)
        client.will_set(f"{self._prefix}/available", "offline", qos=1, retain=True)
        client.max_inflight_messages_set(_MOST_IN_FLIGHT)
        client.reconnect_delay_set(1, _LAST_RETRY_SECONDS)
        client.on_pre_connect, client.on_socket_open = self._on_pre_connect, self._on_socket_open
        client.on_connect, client.on_connect_fail = self._on_connect, self._on_connect_fail
        client.on_disconnect, client.on_subscribe = self._on_disconnect, self._on_subscribe
        client.on_message, client.on_publish = self._on_message, self._on_publish
        port = settings.port or (8883 if tls else 1883)
        self._address = f"{settings.host}:{port}"
        client.connect_async(settings.host, port, _KEEPALIVE_SECONDS)

    def listen(self, topic: str, take: Callable[[bytes, bool], None]) -> None:
        """Before `run`: give `take` each payload on the topic, and whether it was retained."""
        self._listeners[topic].append(take)

    def run(self, stopping: threading.Event) -> None:
        """Only under a thread of paho's own may others publish, so this one just watches it."""
        self._client.loop_start()
        while not stopping.wait(1):
            if self._thread and not self._thread.is_alive():
                raise RuntimeError("the MQTT client's thread has failed.")
        self._closing = True
        farewell = self._client.publish(f"{self._prefix}/available", "offline", qos=1, retain=True)
        with suppress(RuntimeError):  # Without a connection, the last will has said it.
            farewell.wait_for_publish(_ACKNOWLEDGE_SECONDS)
        self._client.disconnect()
        self._client.loop_stop()

    def show(self, camera: str, online: bool, in_use: Mapping[str, bool]) -> None:
        """Set a camera's retained states."""
        base = f"{self._prefix}/{topic_level(camera)}"
        states = {f"{base}/status": "online" if online else "offline"}
        for zone, used in in_use.items():
            states[f"{base}/{topic_level(zone)}/in_use"] = "ON" if used else "OFF"
        with self._states_lock:
            before, self._states[base] = self._states.get(base, {}), states
            for topic in before.keys() - states.keys():
                self._clear(topic)
            for topic, state in states.items():
                if before.get(topic) != state:
                    self._retain(topic, state)

    def send(self, message: bytes) -> None:
        """Publish an event, and wait for the broker's acknowledgement. For one thread."""
        if not self._client.is_connected():
            raise OSError("the broker is not connected")
        # paho itself sends a message again after a reconnect, so it must get each only once.
        if self._unacknowledged is None or self._unacknowledged[0] != message:
            self._unacknowledged = message, 0
            sent = self._client.publish(f"{self._prefix}/events", message, qos=1)
            self._unacknowledged = message, sent.mid
        try:
            while True:
                number, reason = self._acknowledgements.get(timeout=_ACKNOWLEDGE_SECONDS)
                if number == self._unacknowledged[1]:
                    break
        except Empty:
            raise OSError("the broker does not acknowledge") from None
        self._unacknowledged = None
        if reason.is_failure:
            raise OSError(f"the broker refused {self._prefix}/events: {reason}")

    def _retain(self, topic: str, state: str) -> None:
        # Nothing piles up meanwhile, since each connection starts by sending every state.
        if self._client.is_connected():
            self._client.publish(topic, state, qos=1, retain=True)

    def _clear(self, topic: str) -> None:
        self._retain(topic, _RESTING[topic.rpartition("/")[2]])
        self._retain(topic, "")

    def _on_pre_connect(self, *_: Any) -> None:
        self._thread = threading.current_thread()

    def _on_socket_open(self, _: Client, __: None, connection: Any) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def _on_connect(self, client: Client, _: None, __: Any, reason: ReasonCode, ___: Any) -> None:
        if reason.is_failure:
            self._refusal = f"{self._address} refused the connection: {reason}."
            return
        self._problems.resolve("mqtt")
        # The broker then shows what an earlier run left behind.
        own = [f"{self._prefix}/+/status", f"{self._prefix}/+/+/in_use"]
        options = SubscribeOptions(qos=0, noLocal=True)
        client.subscribe([(topic, options) for topic in (*self._listeners, *own)])

    def _on_connect_fail(self, *_: Any) -> None:
        error = sys.exc_info()[1]  # paho calls this while it handles the error.
        self._problems.report("mqtt", f"cannot connect to {self._address}: {error}.")

    def _on_disconnect(self, _: Client, __: None, ___: Any, reason: ReasonCode, *____: Any) -> None:
        refusal, self._refusal = self._refusal, None
        if not self._closing:
            lost = f"lost the connection to {self._address}: {reason}."
            self._problems.report("mqtt", refusal or lost)

    def _on_subscribe(
        self, _: Client, __: None, ___: int, reasons: list[ReasonCode], *_r: Any
    ) -> None:
        for topic, reason in zip(self._listeners, reasons, strict=False):
            if reason.is_failure:
                self._problems.report("mqtt", f"the broker refused to send {topic}: {reason}.")
        # Not sooner, or the old states that paho sends again would come after the new ones.
        with self._states_lock:
            for states in self._states.values():
                for topic, state in states.items():
                    self._retain(topic, state)
        if not self._closing:
            self._retain(f"{self._prefix}/available", "online")

    def _on_publish(self, _: Client, __: None, number: int, reason: ReasonCode, ___: Any) -> None:
        if self._unacknowledged and self._unacknowledged[1] in (0, number):
            self._acknowledgements.put((number, reason))

    def _on_message(self, _: Client, __: None, message: MQTTMessage) -> None:
        topic = message.topic
        if listeners := self._listeners.get(topic):
            for take in listeners:
                take(bytes(message.payload), message.retain)
        elif message.retain and topic.rpartition("/")[2] in _RESTING:
            camera = topic.removeprefix(f"{self._prefix}/").partition("/")[0]
            with self._states_lock:
                if topic not in self._states.get(f"{self._prefix}/{camera}", ()):
                    self._clear(topic)


def _tls_context(settings: Mqtt) -> ssl.SSLContext:
    with blaming("mqtt.tls_ca_certs"):
        context = ssl.create_default_context(cafile=settings.tls_ca_certs)
    if settings.tls_client_cert:
        with blaming("mqtt.tls_client_cert"):
            # An empty password makes an encrypted key an error, not a prompt.
            context.load_cert_chain(settings.tls_client_cert, settings.tls_client_key, "")
    return context
