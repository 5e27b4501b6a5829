import signal
import sys

import pytest
from tests.serve.stand_in import AT_ATM, CARD, HEADER, lines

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
