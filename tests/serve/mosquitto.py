"""A real broker on loopback."""

import getpass
import shutil
import socket
import socketserver
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

MOSQUITTO = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return int(free.getsockname()[1])


class Mosquitto:
    """It keeps sessions and retained messages from a stop to the next start."""

    def __init__(self, folder: Path, settings: str = "allow_anonymous true") -> None:
        self.port = free_port()
        self._file = folder / f"mosquitto-{self.port}.conf"
        self._file.write_text(
            f"user {getpass.getuser()}\nset_tcp_nodelay true\nmax_queued_messages 0\n"
            f"persistence true\npersistence_file {self._file.with_suffix('.db')}\n"
            f"log_type information\nlog_type error\nlistener {self.port} 127.0.0.1\n{settings}\n"
        )

    def start(self) -> None:
        assert MOSQUITTO, "mosquitto is missing; run .ci/install-serve-tools"
        self._process = subprocess.Popen([MOSQUITTO, "-c", self._file], stderr=subprocess.PIPE)
        log = []
        for line in self._process.stderr or ():
            log.append(line)
            if b"running" in line:
                return
        raise AssertionError(b"".join(log).decode())

    def stop(self) -> None:
        if self._process.returncode is None:
            self._process.terminate()
            self._process.communicate()


class FilterLimit(socketserver.ThreadingTCPServer):
    """Relays to a broker, but hangs up at a SUBSCRIBE of over eight filters, as AWS IoT does."""

    daemon_threads = True

    def __init__(self, broker: Mosquitto) -> None:
        super().__init__(("127.0.0.1", 0), _Relay)
        self.port, self.broker = self.server_address[1], broker
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Relay(socketserver.StreamRequestHandler):
    server: FilterLimit

    def handle(self) -> None:
        address = "127.0.0.1", self.server.broker.port
        with suppress(OSError, IndexError), socket.create_connection(address) as broker:
            threading.Thread(target=self._answer, args=[broker], daemon=True).start()
            while True:
                head = self.rfile.read(2)
                while head[1:][-1] & 128:
                    head += self.rfile.read(1)
                body = self.rfile.read(sum((b & 127) << 7 * i for i, b in enumerate(head[1:])))
                if head[0] == 0x82 and _filters_in(body[3:]) > 8:
                    return broker.shutdown(socket.SHUT_RDWR)
                broker.sendall(head + body)

    def _answer(self, broker: socket.socket) -> None:
        with suppress(OSError):
            while data := broker.recv(65536):
                self.connection.sendall(data)


def _filters_in(payload: bytes) -> int:
    return 1 + _filters_in(payload[3 + int.from_bytes(payload[:2], "big") :]) if payload else 0
