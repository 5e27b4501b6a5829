import signal
import sys

import pytest
from tests.serve.peers import events_of, eventually
from tests.serve.stand_in import AT_ATM, CARD, HEADER, lines

from geovis_edge.errors import InputError
from geovis_edge.runtime.recognizer import Recognizer
from geovis_edge.serve import read_site, serve


def test_a_thread_that_fails_ends_the_service_with_its_error(write_site, tmp_path, monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(sys, "setswitchinterval", lambda _: None)
    monkeypatch.setattr("gc.freeze", lambda: None)
    (tmp_path / "user.jsonl").write_text("\n".join([HEADER, *lines(0, 1, {7: AT_ATM})]))
    site = read_site(write_site('cameras.door.source = "user.jsonl"'))
    with pytest.raises(ZeroDivisionError):
        serve(site, lambda name: Recognizer.from_function(CARD, lambda _: 1 / 0, name))


def test_cameras_come_change_and_go_while_the_others_run_on(start, write_site, tmp_path):
    (tmp_path / "user.jsonl").write_text("\n".join([HEADER, *lines(0, 2, {7: AT_ATM})]))
    table = '[cameras.{}]\nsource = "user.jsonl"\nzones = "zones.json"\nmin_duration = 0\n'.format
    service = start(table("stays") + table("changes") + table("goes"))
    eventually(lambda: len(events_of(service.url)) == 3)

    rule = '[[cameras.changes.rules]]\nname = "anyone"\n'
    service.apply(read_site(write_site(table("stays") + table("changes") + rule + table("comes"))))

    def told():
        return {(e["camera"], e["rule"], e["end_reason"]) for e in events_of(service.url)}

    eventually(lambda: len(told()) == 6 and ("goes", "using", "stopped") in told())
    assert told() == {
        ("stays", "using", None),
        ("changes", "using", "reset"),
        ("changes", "using", None),
        ("changes", "anyone", None),
        ("goes", "using", "stopped"),
        ("comes", "using", None),
    }


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ('cameras.b.source = "gone.jsonl"', r"cameras\.b\.source"),
        ('cameras.b = {source = "empty.jsonl", rules = [{name = "r", area = "x"}]}', 'area "x"'),
        ('evidence = "pictures"', "evidence: this change needs a restart"),
    ],
)
def test_a_site_with_a_mistake_changes_no_camera(start, write_site, mistake, message):
    service = start('cameras.a.source = "empty.jsonl"')
    before = dict(service.cameras)
    with pytest.raises(InputError, match=message):
        service.apply(read_site(write_site(mistake)))
    assert service.cameras == before
