from contextlib import closing

import pytest
from tests.serve.peers import ask, eventually, metrics_of
from tests.serve.stand_in import record

from geovis_edge.serve.delivery import outbox, webhook
from geovis_edge.serve.history.store import Store


@pytest.fixture
def serve(start, receiver, tmp_path, monkeypatch):
    """Starts a service for which the starts and ends of four events wait."""
    monkeypatch.setattr(outbox, "FIRST_RETRY_SECONDS", 0.01)
    monkeypatch.setattr(outbox, "LAST_RETRY_SECONDS", 0.02)
    with closing(Store(tmp_path / "geovis.db", ["webhook"])) as store:
        for number in range(4):
            store.write([record(number, end_time=None, end_reason=None), record(number)])
    return lambda: start(f'webhook.url = "{receiver.url}"')


def taken(receiver):
    return list(dict.fromkeys((m["after"]["person"], m["type"]) for m in receiver.messages))


def both_of(*numbers):
    return [(number, kind) for number in numbers for kind in ("new", "end")]


@pytest.mark.parametrize("status", [400, 403, 500])
def test_refused_messages_are_set_aside_and_the_rest_go_on(serve, receiver, status):
    receiver.answer = lambda message: status if message["after"]["person"] in (1, 2) else 204
    service = serve()
    eventually(lambda: metrics_of(service.url)["geovis_messages_waiting", "webhook"] == 0)
    assert taken(receiver) == both_of(0, 3)
    problem = service.problems.current()["webhook messages"]
    assert "4 set aside" in problem
    assert f"event2, the receiver answered with status {status}" in problem
    service.__exit__()

    requests, url = len(receiver.requests), serve().url
    assert metrics_of(url)["geovis_messages_set_aside", "webhook"] == 4
    listed = [each["message"] for each in ask(url, "/api/set-aside").json["messages"]]
    assert [(m["after"]["person"], m["type"]) for m in reversed(listed)] == both_of(1, 2)
    assert len(receiver.requests) == requests


@pytest.mark.parametrize("status", [401, 500, 503])
def test_a_receiver_that_refuses_everything_for_a_while_loses_nothing(serve, receiver, status):
    receiver.answers = [status] * 12
    service = serve()
    eventually(lambda: len(receiver.messages) == 8)
    assert sorted(taken(receiver), key=lambda pair: pair[0]) == both_of(0, 1, 2, 3)
    assert "webhook messages" not in service.problems.current()


def test_an_answer_that_trickles_is_given_up(serve, receiver, monkeypatch):
    monkeypatch.setattr(webhook, "TIMEOUT", 0.3)
    receiver.answer = lambda _: "trickle"
    service = serve()
    eventually(lambda: "within 0.3 s" in service.problems.current().get("webhook delivery", ""))
    assert ask(service.url, "/healthz").json["status"] == "degraded"
    eventually(lambda: receiver.hang_ups)
    receiver.answer = lambda _: 204
    eventually(lambda: taken(receiver) == both_of(0, 1, 2, 3))


def test_a_receiver_that_is_away_is_named_in_plain_words(serve, receiver):
    receiver.stop()
    service = serve()
    problem = eventually(lambda: service.problems.current().get("webhook delivery"))
    assert problem == "Connection refused. Events wait in the database."
