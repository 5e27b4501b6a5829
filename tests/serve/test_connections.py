import resource
import select
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from tests.serve.peers import ask, events_of, eventually
from tests.serve.stand_in import AT_ATM, HEADER, lines

from geovis_edge.serve.web import connection


def connect(url):
    return socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=30)


@pytest.mark.parametrize(
    "sent",
    [
        b"",
        b"GET /healthz HT",
        b"PUT /api/zones?camera=a HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{",
    ],
)
def test_a_request_that_never_ends_is_cut_off(start, monkeypatch, caplog, sent):
    monkeypatch.setattr(connection, "REQUEST_SECONDS", 0.1)
    service = start('cameras.a.source = "empty.jsonl"')
    with connect(service.url) as client:
        client.sendall(sent)
        assert select.select([client], [], [], 30)[0]
    service.__exit__()
    assert "Traceback" not in caplog.text


def test_more_idle_connections_than_files_stop_neither_storage_nor_the_api(
    write_site, tmp_path, cleanup
):
    (tmp_path / "user.jsonl").write_text("\n".join([HEADER, *lines(0, 60, {7: AT_ATM})]))
    site = write_site('cameras.a = {source="user.jsonl", zones="zones.json", min_duration=1}')
    command = [sys.executable, "-m", "tests.serve.stand_in", site]
    service = cleanup.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
    cleanup.callback(service.kill)
    url = next(line for line in service.stderr if "Serving on" in line).split()[-1]
    if hasattr(resource, "prlimit"):
        resource.prlimit(service.pid, resource.RLIMIT_NOFILE, (256, 256))
    for _ in range(400):
        cleanup.enter_context(connect(url))
    eventually(lambda: events_of(url))
    assert ask(url, "/healthz").json == {"status": "ok"}
    service.terminate()
    assert "open files" not in service.stderr.read()
