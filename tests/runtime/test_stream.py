import threading
from itertools import pairwise
from unittest.mock import Mock

import numpy as np
import pytest
from msgspec.structs import replace
from tests.runtime.playback import SIZE, ended, keep, moved, of, play, recognize, spans

import geovis_edge as gv
from geovis_edge.runtime.backends import start_engine
from geovis_edge.runtime.model_file import read_model
from geovis_edge.simulation.tabletop import simulate_tabletop

NOBODY = slice(0)


def test_streaming_equals_recognize(recognizer, stream, frames):
    timeline = recognize(recognizer, frames)
    assert len({segment.label for segment in timeline}) > 4
    assert ended(play(stream, frames)) == timeline


def test_a_segment_starts_open_and_within_the_delay(recognizer, stream, frames):
    updates = play(stream, frames)
    started = [(update.time, segment) for update in updates for segment in update.started]
    assert recognizer.delay == 0.8
    assert all(update.time - update.settled <= recognizer.delay for update in updates)
    assert all(s.end is None and 0 <= now - s.start <= recognizer.delay for now, s in started)
    assert spans(s for _, s in started) == spans(replace(s, end=None) for s in ended(updates))


@pytest.mark.parametrize("threads", [1, 3])
def test_a_stream_in_a_batch_equals_the_same_stream_alone(threads):
    recognizer = gv.Recognizer(threads=threads)
    rates = [5, 10, 15, 30] * 4
    cameras = [
        list(simulate_tabletop(1 + n % 3, n % 5 + 1, 60 / rate, rate, seed=n).tracks)
        for n, rate in enumerate(rates)
    ]
    alone = [play(recognizer.stream("coco17", SIZE), camera)[:-1] for camera in cameras]
    streams = [recognizer.stream("coco17", SIZE) for _ in cameras]
    for step, moment in enumerate(zip(*cameras, strict=True)):
        updates = recognizer.push(dict(zip(streams, moment, strict=True)))
        assert [updates[stream] for stream in streams] == [each[step] for each in alone]


def test_one_refusal_in_a_batch_names_its_stream_and_changes_none(recognizer, frames):
    door, till = (recognizer.stream("coco17", SIZE, name=name) for name in ("door", "till"))
    with pytest.raises(gv.InputError, match=r'stream "till": person id .* twice'):
        recognizer.push({door: frames[0], till: replace(frames[0], person_ids=[1, 1, 2])})
    assert ended(play(door, frames)) == recognize(recognizer, frames)


def test_a_stream_of_another_recognizer_is_refused(stream, frames):
    with pytest.raises(gv.InputError, match="another recognizer"):
        gv.Recognizer().push({stream: frames[0]})


def test_a_person_who_leaves_ends_at_the_last_sighting_three_seconds_later(stream, frames):
    first = frames[0].person_ids[0]
    updates = play(stream, [f if f.time < 5 else keep(f, slice(1, None)) for f in frames])
    last_seen = max(frame.time for frame in frames if frame.time < 5)
    assert of(ended(updates), "person", first)[-1].end == last_seen
    gone = next(update for update in updates if first not in update.people)
    assert gone.time == pytest.approx(last_seen + 3, abs=0.04)
    assert any(segment.end == last_seen for segment in gone.ended)


def test_a_short_absence_leaves_no_hole(recognizer, frames):
    patchy = [keep(f, slice(1, None)) if 4 < f.time < 6 else f for f in frames]
    segments = of(recognize(recognizer, patchy), "person", frames[0].person_ids[0])
    assert any(s.start <= 4 and s.end >= 6 for s in segments)


def test_nothing_is_labelled_before_its_first_sighting(recognizer, frames):
    late = [frame if n >= 100 else keep(frame, NOBODY, NOBODY) for n, frame in enumerate(frames)]
    assert min(segment.start for segment in recognize(recognizer, late)) == frames[100].time


def test_a_hidden_object_is_labelled_for_thirty_seconds(stream, frames):
    seen = keep(frames[0], NOBODY, slice(1))
    updates = play(stream, [seen, *(gv.Frame(step / 10) for step in range(1, 400))])
    assert [(s.start, s.end) for s in ended(updates)] == [(0, pytest.approx(30))]


def test_empty_frames_give_empty_updates(recognizer, stream):
    empty = [gv.Frame(0), gv.Frame(1, [], [], [], []), gv.Frame(2, np.empty((0, 17, 3)), [])]
    assert not any(u.people or u.objects or u.started or u.ended for u in play(stream, empty))
    assert len(recognize(recognizer, empty)) == len(recognize(recognizer, [])) == 0


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_person_seen_for_a_few_frames_is_no_error(recognizer, frames, count):
    assert all(
        0 <= s.start < s.end <= frames[count - 1].time
        for s in recognize(recognizer, frames[:count])
    )


def test_a_long_gap_ends_everything_and_the_stream_goes_on(stream, frames):
    for frame in frames[:90]:
        stream.push(frame)
    update = stream.push(gv.Frame(1e10))
    assert not update.people
    assert {(s.entity, s.id) for s in update.ended if s.end == frames[89].time} == {
        *(("person", id) for id in frames[0].person_ids),
        *(("object", id) for id in frames[0].object_ids),
    }
    assert ended(play(stream, [replace(f, time=f.time + 1e10 + 1) for f in frames]))


@pytest.mark.filterwarnings("ignore:.*frame rate")
def test_frames_a_second_apart_are_held(recognizer, frames):
    segments = of(recognize(recognizer, frames[::30]), "person", frames[0].person_ids[0])
    assert (segments[0].start, segments[-1].end) == (0, frames[::30][-1].time)


def test_an_id_that_jumps_to_another_body_starts_afresh(recognizer, frames):
    one = [keep(frame, slice(1), NOBODY) for frame in frames]
    after = [moved(frame, shift=(900, 0)) for frame in one[150:]]
    apart = [*recognize(recognizer, one[:150]), *recognize(recognizer, after)]
    jumped = recognize(recognizer, one[:150] + after)
    assert [s.label for s in jumped] == [s.label for s in apart]
    assert not any(s.start < one[149].time < s.end for s in jumped)


@pytest.mark.parametrize(
    ("given", "returned"),
    [
        ([2**53 + 1, 2**70, -5], [2**53 + 1, 2**70, -5]),
        (["007", "Zoë", "=1+1"], ["007", "Zoë", "=1+1"]),
        (np.array([4, 5, 6]), [4, 5, 6]),
        (np.array([4.0, 5.0, 6.0], np.float32), [4, 5, 6]),
    ],
)
def test_ids_come_back_as_given(stream, frames, given, returned):
    ids = list(stream.push(replace(frames[0], person_ids=given)).people)
    assert [(type(id), id) for id in ids] == [(type(id), id) for id in returned]


def test_ids_compare_by_their_text(stream, frames):
    stream.push(replace(frames[0], person_ids=[1, 2, 3]))
    assert list(stream.push(replace(frames[1], person_ids=["1", "2", "3"])).people) == [1, 2, 3]


@pytest.mark.parametrize("untracked", [None, "-1", 2**64 - 1, str(2**64 - 1)])
def test_untracked_rows_are_skipped_and_counted(stream, frames, untracked):
    assert list(stream.push(replace(frames[0], person_ids=[untracked, -1, 8])).people) == [8]
    assert stream.untracked == 2


def test_a_guess_has_a_target_and_a_different_next_label(stream, frames):
    guesses = [guess for update in play(stream, frames) for guess in update.people.values()]
    moving = [guess for guess in guesses if guess.label == "moving"]
    assert np.mean([guess.target in frames[0].object_ids for guess in moving]) > 0.9
    assert all(0 < g.confidence <= 1 and g.next_label not in (None, g.label) for g in guesses)


def test_a_zone_is_a_target_and_gets_no_label(recognizer, frames):
    corner = frames[0].boxes[0] / np.tile(SIZE, 2)
    zoned = recognize(
        recognizer,
        [keep(f, objects=NOBODY) for f in frames],
        zones=[gv.Zone("shelf", tuple(corner))],
    )
    assert "shelf" in {segment.target for segment in zoned}
    assert {segment.entity for segment in zoned} == {"person"}


def test_segments_of_one_entity_never_overlap(recognizer, frames):
    for segments in recognize(recognizer, frames).by_entity().values():
        assert all(a.start < a.end <= b.start for a, b in pairwise(segments))


def test_a_closed_stream_refuses_frames(stream, frames):
    play(stream, frames[:30])
    assert not stream.close().ended
    with pytest.raises(gv.InputError, match="closed"):
        stream.push(frames[30])


def test_a_second_thread_in_one_stream_gets_an_error(stream, frames):
    inside, release = threading.Event(), threading.Event()

    class SlowTime:
        def __float__(self):
            inside.set()
            release.wait(30)
            return 0.0

    first = threading.Thread(target=stream.push, args=[gv.Frame(SlowTime())])
    first.start()
    inside.wait(30)
    with pytest.raises(gv.InputError, match="another thread"):
        stream.push(frames[1])
    release.set()
    first.join()


def test_threads_share_a_recognizer(recognizer, frames):
    results = []

    def work():
        results.append(ended(play(recognizer.stream("coco17", SIZE), frames)))

    workers = [threading.Thread(target=work) for _ in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert results == [recognize(recognizer, frames)] * 4


def test_segments_still_end_after_an_interrupted_step(frames):
    model = read_model("tabletop")
    engine = start_engine(model, "cpu", 1).engine
    network = Mock(side_effect=engine.forward)
    stream = gv.Recognizer.from_function(model.card, network, "mock").stream("coco17", SIZE)
    updates = [stream.push(frame) for frame in frames[:60]]
    network.side_effect = KeyboardInterrupt
    with pytest.raises(KeyboardInterrupt):
        stream.push(frames[60])
    updates.append(stream.close())
    assert sum(len(update.started) for update in updates) == len(ended(updates)) > 0
