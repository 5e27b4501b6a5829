import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from tests.formats.letters import ANY_LETTER

from geovis_edge.data.frame import Frame
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.data.tracks import Tracks
from geovis_edge.errors import InputError
from geovis_edge.formats import text
from geovis_edge.formats.tracks_jsonl import TrackWriter, read_tracks_jsonl, write_tracks
from geovis_edge.formats.tracks_jsonl.reader import parse_lines

JOINTS = ["head", "left_hand"]
HEADER = '{"skeleton": ["head", "left_hand"], "size": [640, 480]}\n'


def line(time, keypoints="[[1, 2], [3, 4]]"):
    return f'{{"time": {time}, "people": [{{"id": 7, "keypoints": {keypoints}}}]}}\n'


def frame(time, **fields):
    return Frame(time, **{"keypoints": [[[1, 2], [3, 4]]], "person_ids": [7], **fields})


def test_every_form_of_a_joint_is_read(saved):
    lines = [line(0, "[[1.5, 2, 0.25], null]"), line(1, "[[1, 2], [NaN, null, 0]]"), '{"time": 2}']
    first, second, empty = read_tracks_jsonl(saved("a.jsonl", HEADER + "".join(lines)))
    np.testing.assert_array_equal(first.keypoints, [[[1.5, 2, 0.25], [np.nan, np.nan, 0]]])
    np.testing.assert_array_equal(second.keypoints, [[[1, 2, 1], [np.nan, np.nan, 0]]])
    assert (empty.time, empty.keypoints.shape, empty.boxes.shape) == (2, (0, 2, 3), (0, 4))


def test_chunks_know_their_lines_in_a_file_from_windows(saved):
    content = "\ufeff" + HEADER + "\n" + "".join(line(i) for i in range(200)) + " \n"
    chunks = list(read_tracks_jsonl(saved("a.jsonl", content.replace("\n", "\r\n"))).chunks())
    assert len(chunks) > 1
    assert [number for chunk in chunks for number in chunk.lines] == list(range(3, 203))


def test_a_file_cut_anywhere_in_a_line_gives_the_frames_before_and_names_the_line(saved):
    for length in range(1, len(line(2)) - 1):
        frames = iter(read_tracks_jsonl(saved("a.jsonl", HEADER + line(1) + line(2)[:length])))
        assert next(frames).time == 1
        with pytest.raises(InputError, match=r"a\.jsonl, line 3: cut off"):
            next(frames)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty.*start with a header"),
        (line(0), "line 1.*skeleton.*start with a header"),
        ('{"skeleton": "coco99", "size": [1, 1]}', "line 1: unknown skeleton"),
        ('{"skeleton": "coco17", "size": [0, 480]}', "line 1: a size is"),
        (HEADER + line(0) + line(1, [[1, 2]] * 18), "line 3: person 7 has 18 .* has 2.*coco18"),
        (HEADER + line(0, "[[1, 2, 3, 4], null]"), r"line 2: .*keypoints\[0\]"),
        (HEADER + line('"noon"'), "line 2: .*time"),
        (HEADER + '{"time": 0, "persons": [{"id": 1}]}', 'line 2: .*"people"'),
        (
            HEADER + '{"time": 0, "objects": [{"id": 1.5, "box": null}]}',
            r"line 2: .*objects\[0\]\.id",
        ),
        (HEADER + '{"time": 0, "objects": [], "persons": [{"keypoints": []}]}', '"persons" must'),
        (HEADER + '{"time": 0, "keypoints": [[[1, 2], [3, 4]]]}', '"keypoints" must'),
        (HEADER + '{"time": 0, "people": [], "Objects": [{"box": null}]}', '"Objects" must'),
        (HEADER + '{"time": 0, "x": ' + "[" * 100_000, "line 2"),
    ],
    ids=range(13),
)
def test_a_fault_is_named_with_its_line(saved, content, message):
    with pytest.raises(InputError, match=message):
        len(read_tracks_jsonl(saved("a.jsonl", content)))


def test_a_line_past_the_limit_is_refused(saved):
    path = saved("a.jsonl", HEADER + "1" * (text.MAX_LINE_LENGTH + 1))
    with pytest.raises(InputError, match="line 2: longer than the limit of 32 MiB"):
        len(read_tracks_jsonl(path))


def test_a_short_line_cannot_claim_vast_memory(saved):
    objects = [{"id": 1, "box": None, "appearance": [0] * 50_000}] + [
        {"id": 1, "box": None}
    ] * 50_000
    path = saved("a.jsonl", HEADER + json.dumps({"time": 0, "objects": objects}))
    with pytest.raises(InputError, match=r"line 2: .* pass the limit"):
        len(read_tracks_jsonl(path))


def test_another_encoding_is_named(tmp_path):
    (path := tmp_path / "a.jsonl").write_text(HEADER, encoding="utf-16")
    with pytest.raises(InputError, match="UTF-8"):
        read_tracks_jsonl(path)


@st.composite
def recordings(draw):
    numbers = st.floats(-1e5, 1e5, width=32)
    ids = st.integers(0, 2**70) | st.text(ANY_LETTER, min_size=1, max_size=5).filter(
        lambda id: id != "-1"
    )
    width = draw(st.sampled_from([3, 40]))
    steps = draw(st.lists(st.floats(0.01, 100), max_size=4))
    frames = []
    for time in (draw(st.floats(0, 2e9)) + np.cumsum(steps)).tolist():
        everyone = draw(st.lists(ids, max_size=5, unique_by=str))
        people, objects = everyone[::2], everyone[1::2]
        corners = np.sort(draw(arrays(np.float32, (len(objects), 2, 2), elements=numbers)), axis=1)
        places = draw(arrays(np.float32, (len(people), 2, 2), elements=numbers))
        scores = draw(arrays(np.float32, (len(people), 2), elements=st.floats(0, 1, width=32)))
        frames.append(
            Frame(
                time,
                np.dstack([places, scores]),
                people,
                corners.reshape(-1, 4),
                objects,
                [draw(st.text(ANY_LETTER, min_size=1, max_size=4)) for _ in objects],
                draw(arrays(np.float32, (len(people), width), elements=numbers)),
            )
        )
    return frames


@settings(derandomize=True, max_examples=60, deadline=None)
@given(frames=recordings())
def test_what_is_written_reads_back_exactly(tmp_path_factory, frames):
    path = tmp_path_factory.getbasetemp() / "round.jsonl"
    write_tracks(Tracks.from_frames(frames, JOINTS, (2, 1)), path)
    tracks = read_tracks_jsonl(path)
    assert (list(tracks.skeleton.joints), tracks.size) == (JOINTS, (2, 1))
    for got, put in zip(tracks, frames, strict=True):
        assert (got.time, got.person_ids, got.object_ids) == (
            put.time,
            put.person_ids,
            put.object_ids,
        )
        assert (got.object_names or []) == put.object_names
        assert np.array_equal(got.keypoints, put.keypoints)
        assert np.array_equal(got.boxes, put.boxes)
        assert not put.person_ids or np.array_equal(got.person_appearance, put.person_appearance)


@pytest.mark.parametrize(("dtype", "bytes_a_value"), [("float16", 2.7), ("float32", 5.4)])
def test_wide_vectors_are_packed_and_a_missing_one_stays_missing(tmp_path, dtype, bytes_a_value):
    vector = np.random.default_rng(0).normal(size=(1, 2048)).astype(dtype)
    frames = [frame(0, person_appearance=vector), frame(1)]
    write_tracks(Tracks.from_frames(frames, JOINTS, (640, 480)), path := tmp_path / "a.jsonl")
    first, second = read_tracks_jsonl(path)
    assert np.array_equal(first.person_appearance, vector)
    assert np.isnan(second.person_appearance).all()
    assert path.stat().st_size < 2048 * bytes_a_value + 300


def test_numbers_are_written_as_short_as_they_came(tmp_path):
    with TrackWriter(path := tmp_path / "a.jsonl", JOINTS, (640, 480)) as writer:
        writer.write(frame(0.5, keypoints=[[[523.6, 113, 0.9], [np.nan, 1, 1]]]))
    assert json.loads(path.read_text().splitlines()[1]) == {
        "time": 0.5,
        "people": [{"id": 7, "keypoints": [[523.6, 113, 0.9], None]}],
    }


@pytest.mark.parametrize(
    "bad",
    [
        frame(1, keypoints=np.ones((1, 3, 2))),
        frame(1, person_ids=[7, 8]),
        frame(1, person_ids=["\ud800"]),
        frame(1, boxes=[[1, 2, 3, 4]]),
        frame(None),
        frame(float("nan")),
        frame(0),
        frame(1, keypoints=[[[np.inf, 2], [3, 4]]]),
        frame(1, keypoints=np.ones((2, 2, 2)), person_ids=[7, "7"]),
    ],
)
def test_a_refused_frame_leaves_the_recording_readable(tmp_path, bad):
    with TrackWriter(path := tmp_path / "a.jsonl", JOINTS, (640, 480)) as writer:
        writer.write(frame(0))
        with pytest.raises(InputError):
            writer.write(bad)
        writer.write(frame(1))
    assert [each.time for each in read_tracks_jsonl(path)] == [0, 1]


def test_a_bad_recording_is_not_copied_and_its_line_is_named(saved, tmp_path):
    tracks = read_tracks_jsonl(saved("a.jsonl", HEADER + line(1) + line(1)))
    with pytest.raises(InputError, match=r"a\.jsonl, line 3: time must rise"):
        write_tracks(tracks, tmp_path / "b.jsonl")
    assert not (tmp_path / "b.jsonl").exists()


def test_an_id_may_be_a_whole_float(saved):
    (got,) = read_tracks_jsonl(saved("a.jsonl", HEADER + line(0).replace("7", "7.0")))
    assert [(type(id), id) for id in got.person_ids] == [(int, 7)]


def test_an_existing_recording_is_never_replaced(saved):
    path = saved("a.jsonl", HEADER + line(0))
    with pytest.raises(InputError, match="already holds a recording"):
        TrackWriter(path, JOINTS, (640, 480))
    assert path.read_text() == HEADER + line(0)


def test_a_full_disk_and_a_crash_lose_no_frame_that_was_written(tmp_path):
    script = """
import itertools, os, resource, sys
from geovis_edge.data.frame import Frame
from geovis_edge.formats.tracks_jsonl import TrackWriter
writer = TrackWriter(sys.argv[1], ["head"], (640, 480))
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
for count in itertools.count():
    try:
        writer.write(Frame(count, [[[1, 2]]], [7]))
    except OSError:
        os._exit(count)
"""
    path = tmp_path / "a.jsonl"
    written = subprocess.run([sys.executable, "-c", script, path]).returncode
    assert len(read_tracks_jsonl(path)) == written > 5


DIGITS = st.integers(0, 10**24)
NUMBERS = st.floats(-1e30, 1e30).map(repr) | st.builds(
    "{}.0{}E{:+}".format, DIGITS, DIGITS, st.integers(-70, 9)
)


@given(st.lists(NUMBERS, min_size=3, max_size=3))
def test_numbers_are_read_as_python_reads_them(texts):
    text = line(0, '[ [{}, {} ,\t"{}"] , null ]'.format(*texts))
    chunk = parse_lines([b"\xef\xbb\xbf" + text.encode()], Skeleton(("a", "b")), "message")
    assert chunk.people.values[0, 0].tolist() == np.float32(list(map(float, texts))).tolist()


@pytest.mark.parametrize(
    "keypoints",
    [
        "null",
        "[]",
        "{}",
        "[1, 2]",
        "[[1], null]",
        "[[1, true], null]",
        '[[1, "2x"], null]',
        "[[[1], 2]]",
    ],
)
def test_keypoints_of_another_shape_are_refused(keypoints):
    with pytest.raises(InputError, match="person 7 has"):
        parse_lines([line(0, keypoints).encode()], Skeleton(("a", "b")), "message")


def test_keys_of_one_s_own_and_ids_that_spell_nan_are_left_alone():
    text = b'{"time": 0, "roi": {"box": 1}, "people": [{"id": "NaN", "keypoints": [[NaN, 1]]}]}'
    assert parse_lines([text], Skeleton(("a",)), "message").people.ids == ["NaN"]
