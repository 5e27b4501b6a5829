"""The programs at the other end: an MQTT client, a webhook's receiver and an HTTP client."""

import json
import threading
import time
import uuid
from contextlib import closing, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import urlencode

from paho.mqtt.client import CallbackAPIVersion, Client
from prometheus_client.parser import text_string_to_metric_families
from tests.serve.mosquitto import free_port


def eventually(condition, seconds=30):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.03)
    return value


class Subscriber:
    """Hears the service's topics, in a session that outlives a restart of the broker."""

    def __init__(self, port, prepare=lambda client: None):
        self.heard = []
        subscribed = threading.Event()
        self.client = Client(CallbackAPIVersion.VERSION2, uuid.uuid4().hex, clean_session=False)
        prepare(self.client)
        self.client.on_message = lambda _, __, m: self.heard.append((m.topic, m.payload))
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.reconnect_delay_set(1, 1)
        self.client.connect("127.0.0.1", port)
        self.client.subscribe([("geovis/#", 1), ("homeassistant/#", 1)])
        self.client.loop_start()
        assert subscribed.wait(20)

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()

    def publish(self, topic, lines, retain=False):
        payload = lines if isinstance(lines, str | bytes) else "\n".join(lines)
        self.client.publish(topic, payload, qos=1, retain=retain).wait_for_publish(20)

    def history(self, topic):
        return [payload.decode() for heard, payload in self.heard if heard == f"geovis/{topic}"]

    def state(self, topic):
        return [None, *self.history(topic)][-1]

    @property
    def messages(self):
        return [json.loads(text) for text in self.history("events")]


class Receiver:
    """A webhook that first gives the `answers`, and then `answer(message)`. 204 takes it."""

    def __init__(self):
        self.port, self.messages, self.requests, self.answers = free_port(), [], [], []
        self.url = f"http://127.0.0.1:{self.port}/hook?key=hunter2"
        self.answer = lambda message: 204
        self.hang_ups = 0

    def start(self):
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.send_header("Content-Type", "text/html")
                self.end_headers()

            def do_POST(self):
                length = int(self.headers["Content-Length"])
                if len(body := self.rfile.read(length)) < length:
                    return
                receiver.requests.append((self.path, self.headers))
                message = json.loads(body)
                status = receiver.answers.pop(0) if receiver.answers else receiver.answer(message)
                if status == "trickle":
                    self.trickle()
                    return
                if status == 204:
                    receiver.messages.append(message)
                self.send_response(status)
                self.send_header("Location", "/moved")
                self.end_headers()

            def trickle(self):
                with suppress(OSError):
                    for byte in b"HTTP/1.1 200 OK\r\nX: " + b"x" * 5000:
                        self.wfile.write(bytes([byte]))
                        time.sleep(0.02)
                receiver.hang_ups += 1

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()


class Answer(NamedTuple):
    status: int
    headers: object
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


def ask(url, path, method="GET", body=None, headers=(), **query):
    with closing(HTTPConnection(url.removeprefix("http://"), timeout=20)) as connection:
        text = body if body is None or isinstance(body, bytes) else json.dumps(body)
        connection.request(method, f"{path}?{urlencode(query)}", text, dict(headers))
        response = connection.getresponse()
        return Answer(response.status, response.headers, response.read())


def metrics_of(url):
    """Each sample's value, by its name and its labels' values."""
    answer = ask(url, "/metrics")
    assert answer.status == 200
    families = text_string_to_metric_families(answer.body.decode())
    return {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}


def events_of(url, **query):
    return ask(url, "/api/events", limit=1000, **query).json["events"]
