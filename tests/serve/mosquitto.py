"""A real broker on loopback."""

import getpass
import shutil
import socket
import subprocess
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
