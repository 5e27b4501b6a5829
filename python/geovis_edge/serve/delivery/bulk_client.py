"""An MQTT client that takes thousands of messages a second.

paho makes five system calls for each message that it gets, which costs more than a model's step.
Here a socket reads in blocks, hands over the messages itself, and leaves all else to paho.
"""

import socket
import ssl
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client

_BLOCK = 1 << 16
_GATHER_SECONDS = 0.002
_PUBLISH_AT_QOS_0 = (0x30, 0x31)  # Without and with the retain flag.

Receive = Callable[[bytes, bytes, bool], None]
"""Takes a topic, a payload, and whether it was retained."""


class BulkClient(Client):
    """For MQTT 5 and subscriptions at QoS 0, whose messages go to `receive`."""

    receive: Receive

    def _create_socket(self) -> Any:
        return BulkSocket(super()._create_socket(), self.receive)


class BulkSocket:
    def __init__(self, link: Any, receive: Receive) -> None:
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.send, self.close = link.send, link.close
        self.fileno, self.setblocking = link.fileno, link.setblocking
        self._link, self._receive = link, receive
        self._is_tls = isinstance(link, ssl.SSLSocket)
        self._unread, self._for_paho = bytearray(), bytearray()
        self._needed, self._next_read = 0, 0.0

    def pending(self) -> int:
        """The bytes that wait though `select` does not show them."""
        return len(self._for_paho) + (self._link.pending() if self._is_tls else 0)

    def recv(self, size: int) -> bytes:
        if not self._for_paho:
            if not self._read():
                return b""
            if len(self._unread) >= self._needed:
                self._sort(bytes(self._unread))
            if not self._for_paho:
                raise BlockingIOError
        data = bytes(self._for_paho[:size])
        del self._for_paho[:size]
        return data

    def _read(self) -> bool:
        """False once the other side has closed."""
        if (pause := self._next_read - time.monotonic()) > 0:
            time.sleep(pause)  # Waking for each message would cost more than taking it.
        self._unread += (block := self._link.recv(_BLOCK))
        size = len(block)
        if self._is_tls:  # It gives one record at a time. An error comes again at the next call.
            with suppress(OSError):
                while size < _BLOCK and (block := self._link.recv(_BLOCK)):
                    self._unread += block
                    size += len(block)
        self._next_read = time.monotonic() + _GATHER_SECONDS * (size < _BLOCK // 2)
        return size > 0

    def _sort(self, data: bytes) -> None:
        start = end = 0
        while start < len(data):
            try:
                length, body = _variable_integer(data, start + 1)
            except IndexError:
                end = len(data) + 1
                break
            if (end := body + length) > len(data):
                break
            if data[start] in _PUBLISH_AT_QOS_0:
                after_topic = body + 2 + (data[body] << 8 | data[body + 1])
                properties, payload = _variable_integer(data, after_topic)
                topic, is_retained = data[body + 2 : after_topic], data[start] & 1 == 1
                self._receive(topic, data[payload + properties : end], is_retained)
            else:
                self._for_paho += data[start:end]
            start = end
        self._needed = end - start
        del self._unread[:start]
        if self._for_paho:
            self._next_read = 0.0  # Whoever waited for this answer may send the next at once.


def _variable_integer(data: bytes, place: int) -> tuple[int, int]:
    """Seven bits a byte, the lowest first. Gives the value, and the place after it."""
    value = shift = 0
    while (byte := data[place]) & 128:
        value, shift, place = value | (byte & 127) << shift, shift + 7, place + 1
    return value | byte << shift, place + 1
