import random
from collections import defaultdict
from contextlib import closing
from datetime import datetime
from statistics import median
from zoneinfo import ZoneInfo

import pytest
from tests.serve.stand_in import record

from geovis_edge.errors import InputError
from geovis_edge.serve.history.counts import CountQuery, count
from geovis_edge.serve.history.store import Store

# Each with a day on which its clocks change, if they do.
PLACES = {
    "Europe/Berlin": "2026-10-25",
    "America/New_York": "2026-03-08",
    "America/Santiago": "2026-09-06",  # At midnight.
    "America/Havana": "2026-11-01",  # Midnight comes twice.
    "Australia/Lord_Howe": "2026-04-05",  # By half an hour.
    "Pacific/Chatham": "2026-09-27",
    "Asia/Kathmandu": "2026-06-01",
    "Pacific/Kiritimati": "2026-06-01",
}


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr("geovis_edge.serve.history.counts._PART_BYTES", 1200)
    with closing(Store(tmp_path / "events.db")) as store:
        yield store


def counts(store, **query):
    with store.reading() as database:
        return count(database, CountQuery(**query))


def lasting(number, start, seconds, **changes):
    return record(number, start_time=start, end_time=start + seconds, **changes)


@pytest.mark.parametrize(("tz", "day"), PLACES.items())
def test_counts_are_those_of_the_local_calendar(store, tz, day):
    dice, middle = random.Random(0), datetime.fromisoformat(f"{day}T00:00+00:00").timestamp()
    events = [
        lasting(
            n, middle + dice.uniform(-1e5, 1e5), dice.randrange(999) / 8, rule=dice.choice("ab")
        )
        for n in range(1200)
    ]
    store.write(events[:500])
    store.write([*events[500:], lasting(9999, 600.0, 1, rule="a")])
    for per, period in {"day": "%F", "hour": "%F %H %z"}.items():
        expected = defaultdict(list)
        for event in events:
            local = datetime.fromtimestamp(event.start_time, ZoneInfo(tz))
            expected[f"{local:{period}}", event.rule].append(event.end_time - event.start_time)
        from_1970, *rows = counts(store, tz=tz, per=per)
        assert from_1970.start_time <= 600 < from_1970.end_time
        assert [row.start_time for row in rows] == sorted(row.start_time for row in rows)
        assert len(rows) == len(expected)
        for row in rows:
            each = expected[f"{datetime.fromisoformat(row.start):{period}}", row.rule]
            figures = len(each), sum(each), median(each), max(each)
            assert (row.count, row.total, row.median, row.longest) == pytest.approx(figures)


def test_counts_are_filtered_and_grouped(store):
    store.write(
        [
            lasting(1, 1000, 1),
            lasting(2, 2000, 2, camera="yard"),
            lasting(3, 90_000, 9, camera="yard", rule="queue", label=None, target=None),
            record(4, end_time=None),
        ]
    )

    def table(**query):
        return [(c.camera, c.rule, c.target, c.count, c.median) for c in counts(store, **query)]

    assert table(per="all", by="") == [(None, None, None, 3, 2)]
    assert table(by="target") == [(None, None, "atm", 2, 1.5), (None, None, None, 1, 9)]
    assert table(camera="yard", label="using") == table(after=1800, before=90_000)
    assert table(after=1800, before=90_000) == [("yard", "using", "atm", 1, 2)]
    assert table(camera="none") == []
    for mistake in ({"tz": "Mars/Base"}, {"tz": "../x"}, {"tz": "Europe"}, {"by": "1; --"}):
        with pytest.raises(InputError, match=f"{next(iter(mistake))} m"):
            table(**mistake)


def test_an_event_counts_once_outlives_its_deletion_and_does_not_count_while_false(store):
    def number():
        return sum(row.count for row in counts(store))

    store.write([record(1), record(1), record(2, start_time=1001.0), record(3, end_time=None)])
    assert number() == 2
    for mark, expected in [(False, 1), (False, 1), (True, 2), (None, 2), (False, 1)]:
        store.mark("event1", mark)
        assert number() == expected
    store.mark("event3", False)
    store.write([record(3)])
    assert store.delete_older_than(0) == 3
    assert number() == 1
