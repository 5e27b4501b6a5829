import json
from contextlib import ExitStack, closing

import pytest
from tests.serve.mosquitto import MOSQUITTO, Mosquitto
from tests.serve.peers import Receiver, Subscriber
from tests.serve.stand_in import HEADER, ZONES, lines, load_model

from geovis_edge.serve import Service, read_site


@pytest.fixture(scope="session")
def require():
    def require(program, reason):
        if not program:
            pytest.skip(reason)

    return require


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start_broker(tmp_path, require, cleanup):
    require(MOSQUITTO, "mosquitto is missing; run .ci/install-serve-tools")

    def start_broker(*settings):
        broker = Mosquitto(tmp_path, *settings)
        broker.start()
        cleanup.callback(broker.stop)
        return broker

    return start_broker


@pytest.fixture
def broker(start_broker):
    return start_broker()


@pytest.fixture
def subscribe(cleanup):
    return lambda *arguments: cleanup.enter_context(closing(Subscriber(*arguments)))


@pytest.fixture
def peer(broker, subscribe):
    return subscribe(broker.port)


@pytest.fixture
def receiver(cleanup):
    receiver = Receiver()
    receiver.start()
    cleanup.callback(receiver.stop)
    return receiver


@pytest.fixture
def write_site(tmp_path):
    """Writes site.toml, beside zones.json and a recording of an empty room."""
    (tmp_path / "zones.json").write_text(json.dumps({"zones": ZONES}))
    (tmp_path / "empty.jsonl").write_text("\n".join([HEADER, *lines(0, 1)]))

    def write_site(text, broker=None):
        mqtt = f'mqtt = {{host = "127.0.0.1", port = {broker.port}}}\n' if broker else ""
        port = "" if "http." in text else "http.port = 0\n"
        (tmp_path / "site.toml").write_text(port + mqtt + text, encoding="utf-8")
        return tmp_path / "site.toml"

    return write_site


@pytest.fixture
def start(write_site, cleanup):
    def start(text, broker=None, load=load_model):
        service = cleanup.enter_context(Service(read_site(write_site(text, broker)), load))
        cleanup.callback(lambda: service.failure and pytest.fail(repr(service.failure)))
        return service

    return start
