import pytest
from tests.evaluation.clips import spell

from geovis_edge.data.timeline import Segment, Timeline
from geovis_edge.errors import InputError
from geovis_edge.evaluation.summary import Seconds, Summary, summarize


@pytest.mark.parametrize("origin", [0, 1.8e9 + 0.1])
def test_counts_durations_and_cycles(origin):
    a, b = summarize(Timeline(spell("aab.a.aaab", origin=origin))).people
    assert (a.label, a.count, a.seconds, a.share) == ("a", 3, 6, 75)
    assert a.duration == Seconds(mean=2, median=2, shortest=1, longest=3)
    assert a.cycle == Seconds(mean=3, median=3, shortest=2, longest=4)
    assert (b.count, b.cycle.median) == (2, 7)


def test_a_cycle_never_spans_two_people():
    timeline = Timeline(spell("a", id=1) + spell("..a", id=2) + spell("aaa", "object"))
    summary = summarize(timeline)
    assert [(a.count, a.cycle) for a in summary.people] == [(2, None)]
    assert [a.seconds for a in summary.objects] == [3]
    assert [a.id for a in summarize(timeline, by_id=True).people] == ["1", "2"]


def test_a_new_target_is_a_new_occurrence():
    timeline = Timeline(spell("aa", target="cup") + spell("..a", target=7))
    assert [a.count for a in summarize(timeline).people] == [2]
    by_target = summarize(timeline, by_target=True).people
    assert [(a.target, a.seconds) for a in by_target] == [("cup", 2), ("7", 1)]


def test_short_occurrences_can_be_left_out():
    timeline = Timeline(spell("aabab"))
    assert [(a.label, a.count) for a in summarize(timeline, min_duration=2).people] == [("a", 1)]
    with pytest.raises(InputError, match="0 s or more"):
        summarize(timeline, min_duration=float("nan"))


def test_an_open_segment_lasts_to_the_latest_time():
    timeline = Timeline([Segment("person", 2, 1, None, "z"), *spell("aaaa")])
    assert [a.seconds for a in summarize(timeline).people] == [4, 3]


def test_an_empty_timeline():
    assert summarize(Timeline()) == Summary(None, None, [], [])
