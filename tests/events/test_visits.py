import tracemalloc
from itertools import groupby, pairwise

import msgspec
import numpy as np
import pytest

from geovis_edge.data.timeline import Segment, Timeline
from geovis_edge.data.update import Update
from geovis_edge.errors import InputError
from geovis_edge.runtime.events import Event, Events
from geovis_edge.simulation.lobby import simulate_lobby


def using(id, start, end, target="atm"):
    return Segment("person", id, start, end, "using", target)


def doing(label, id, start, end):
    return Segment("person", id, start, end, label)


def updates(segments, step=0.2):
    """As a stream tells them: 0.8 s late, and 3 s later still when the person has vanished."""
    starts = {(s.id, s.start) for s in segments}
    news = [(s.start + 0.8, msgspec.structs.replace(s, end=None)) for s in segments]
    news += [(s.end + (0.8 if (s.id, s.end) in starts else 3.8), s) for s in segments]
    news.sort(key=lambda item: item[0], reverse=True)
    for time in np.arange(min(s.start for s in segments), news[0][0] + 25, step).tolist():
        due = []
        while news and news[-1][0] <= time:
            due.append(news.pop()[1])
        started, ended = [s for s in due if s.end is None], [s for s in due if s.end is not None]
        yield Update(time, {}, {}, started, ended)


def visits(*segments, **settings):
    """The events of a stream, which must also be those of its timeline."""
    events, started, ended = Events(**settings), [], []
    for update in updates(segments):
        ended += events.push(update)
        started += events.started
    assert events.close() == []
    ended.sort(key=lambda event: event.start)
    assert sorted(e.start for e in started) == [e.start for e in ended]
    assert events.in_timeline(Timeline(segments)) == ended
    return ended


def spans(*segments, **settings):
    return [(event.start, event.end) for event in visits(*segments, **settings)]


@pytest.mark.parametrize("origin", [0, 1.8e9])
def test_a_use_with_two_dropouts_and_an_id_change_is_one_event(origin):
    pieces = [(7, 10, 22), (7, 26, 35), (7, 38.5, 44), (12, 44.2, 57)]
    (event,) = visits(*(using(id, origin + start, origin + end) for id, start, end in pieces))
    assert event == Event("using", "atm", origin + 10, origin + 57, (7, 12))
    assert event.duration == 47


def test_two_ids_for_one_body_during_a_handover_are_one_visitor():
    assert spans(using(1, 0, 10.3), using(2, 10, 20)) == [(0, 20)]


def test_a_new_id_may_start_with_another_label():
    assert spans(using(1, 0, 10), doing("standing", 2, 10.2, 12), using(2, 12, 20)) == [(0, 20)]


@pytest.mark.parametrize(
    "evidence",
    [doing("standing", 2, 5, 12), doing("walking", 2, 10.5, 12), doing("walking", 1, 10, 11.5)],
    ids=["queued", "walked up", "walked off"],
)
def test_two_people_in_turn_are_two_visits(evidence):
    assert spans(using(1, 0, 10), evidence, using(2, 12, 20)) == [(0, 10), (12, 20)]


def test_a_continued_id_keeps_its_visit_unless_one_walked_off_and_the_other_up():
    def heir(segment):
        return msgspec.structs.replace(segment, first_id=1)

    back = [heir(doing("walking", 2, 12, 13)), heir(using(2, 13, 20))]
    assert spans(using(1, 0, 10), *back) == [(0, 20)]
    assert spans(using(1, 0, 10), doing("walking", 1, 10, 11.5), *back) == [(0, 10), (13, 20)]


def test_a_flicker_in_the_queue_neither_counts_nor_steals_the_visit():
    queue = [doing("standing", 2, 0, 9), using(2, 9, 10.5), doing("standing", 2, 10.5, 30)]
    (event,) = visits(using(1, 0, 10), using(3, 11, 20), *queue)
    assert (event.end, event.person_ids) == (20, (1, 3))


def test_targets_gaps_and_short_touches():
    assert spans(using(1, 0, 10), using(1, 10, 20, "desk")) == [(0, 10), (10, 20)]
    assert spans(using(1, 0, 10), using(1, 15, 20)) == [(0, 20)]
    assert spans(using(1, 0, 10), using(1, 15.1, 20)) == [(0, 10), (15.1, 20)]
    assert spans(using(1, 0, 2), using(2, 3, 5)) == [(0, 5)]
    assert spans(using(1, 0, 2.5)) == []
    assert spans(using(1, 0, 0.4), using(1, 4, 4.4)) == []


def test_a_label_without_targets_is_joined_for_each_person():
    walks = [doing("walking", 1, 0, 4), doing("walking", 1, 6, 8), doing("walking", 2, 9, 13)]
    assert spans(*walks, label="walking") == [(0, 8), (9, 13)]


def test_a_service_can_see_what_is_in_use():
    events, in_use, ongoing = Events(), [], []
    for update in updates([doing("walking", 1, 0, 5), using(1, 5, 20), using(2, 24, 30)]):
        events.push(update)
        in_use += [update.time] * (events.in_use == {"atm"})
        ongoing += [update.time] * [(e.start, e.end) for e in events.ongoing].count((5, None))
    assert (in_use[0], in_use[-1]) == pytest.approx((5.8, 35.8), abs=0.25)
    assert np.diff(in_use).max() < 0.25
    assert (ongoing[0], ongoing[-1]) == pytest.approx((12.3, 39.3), abs=0.25)


def test_in_use_goes_on_once_for_a_visit_that_starts_in_flickers():
    flickers = [using(1, start, start + 0.6) for start in (0, 2, 4, 9.5)]
    pauses = [doing("standing", 1, a.end, b.start) for a, b in pairwise(flickers)]
    events, states = Events(), []
    for update in updates([*flickers, *pauses]):
        events.push(update)
        states.append(bool(events.in_use))
    assert [state for state, _ in groupby(states)] == [False, True, False]


def test_close_ends_an_open_visit_once_and_starts_afresh():
    events = Events()
    events.push(Update(1.0, {}, {}, [using("a", 0.5, None)], []))
    events.push(Update(9.0, {}, {}, [], []))
    with pytest.raises(InputError, match="own Events"):
        events.push(Update(8.0, {}, {}, [], []))
    assert events.close() == [Event("using", "atm", 0.5, 9.0, ("a",))]
    assert (events.close(), events.in_use) == ([], set())
    assert events.push(Update(0.0, {}, {}, [], [])) == []


@pytest.mark.parametrize("wrong", [{"label": ""}, {"max_gap": -1}, {"min_duration": float("nan")}])
def test_wrong_settings_are_refused(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        Events(**wrong)


def test_memory_is_flat_with_ever_new_ids_in_an_endless_visit():
    events, sizes = Events(), []
    tracemalloc.start()
    for n in range(4000):
        ended = [using(n - 1, n - 1, n), doing("walking", -n, n - 1, n)]
        events.push(Update(n + 0.8, {}, {}, [using(n, n, None)], ended))
        if n in (1000, 3999):
            sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 10_000


def test_true_labels_of_a_busy_lobby_give_its_visits():
    lobby = simulate_lobby(seed=3, duration=900, rate=5, machines=4)
    events = visits(*lobby.clip.labels, max_gap=15)
    whole = [
        visit
        for visit in lobby.visits
        if any(
            e.target == visit.target and abs(e.start - visit.start) + abs(e.end - visit.end) < 4
            for e in events
        )
    ]
    assert len(lobby.visits) > 30
    assert len(whole) >= 0.9 * max(len(lobby.visits), len(events))
