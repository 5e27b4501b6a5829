import pytest

from geovis_edge.data.timeline import Segment
from geovis_edge.errors import InputError
from geovis_edge.formats.timeline import read_timeline

AGGREGATED = """Observation id,Subject,Behavior,Behavior type,Start (s),Stop (s)
day1,Anna,pack,STATE,1.500,4.000
day1,Anna,cough,POINT,2.000,2.000
day2,,wait,STATE,0.000,1.000
"""
TABULAR = "Time\tSubject\tBehavior\tBehavior type\n1\tAnna\tpack\tSTART\n2\tBen\tpack\tSTART\n"
STOPS = "3\tAnna\tpack\tSTOP\n4\tBen\tpack\tSTOP\n"


def test_one_observation_of_several_must_be_chosen(saved, caplog):
    path = saved("a.csv", AGGREGATED)
    with pytest.raises(InputError, match=r"'day1', 'day2'.*--observation"):
        read_timeline(path)
    assert list(read_timeline(path, observation="day1")) == [
        Segment("person", "Anna", 1.5, 4, "pack")
    ]
    assert "left out 1 point events" in caplog.text
    assert read_timeline(path, observation="day2")[0].id == "No focal subject"


def test_starts_and_stops_pair_up_by_subject(saved):
    timeline = read_timeline(saved("a.tsv", TABULAR + STOPS))
    assert [(s.id, s.start, s.end) for s in timeline] == [("Anna", 1, 3), ("Ben", 2, 4)]


@pytest.mark.parametrize(
    ("rest", "message"),
    [("", "line 2: .* no STOP"), (STOPS + STOPS, 'line 6: expected START for "pack"')],
)
def test_an_unpaired_row_is_named(saved, rest, message):
    with pytest.raises(InputError, match=message):
        read_timeline(saved("a.tsv", TABULAR + rest))
