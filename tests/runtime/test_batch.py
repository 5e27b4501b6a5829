"""Many cameras in one step: as arrays, as Frames and as a chunk."""

import numpy as np
import pytest
from msgspec.structs import replace
from tests.runtime.playback import SIZE, play

import geovis_edge as gv
from geovis_edge.data.chunk import Chunk
from geovis_edge.simulation.tabletop import simulate_tabletop

ZONES = [[gv.Zone("desk", (0.1, 0.5, 0.3, 0.7))], None, None, []]


class Tensor:
    """Another library's, which numpy can read only through DLPack."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


@pytest.fixture(scope="module")
def cameras():
    return [
        [
            replace(f, object_ids=list(range(n + 1)))
            for f in simulate_tabletop(1 + n % 3, n + 1, 8, 10, n).tracks
        ]
        for n in range(4)
    ]


def as_arrays(moment):
    """Each camera's rows come after an empty slot, and empty slots hold rubbish."""
    times = np.array([frame.time for frame in moment])
    keypoints, boxes = np.full((4, 5, 17, 3), np.inf, "f4"), np.full((4, 6, 4), 0.5, "f4")
    person_ids, object_ids = np.full((4, 5), -1), np.full((4, 6), -1, "i4")
    for camera, frame in enumerate(moment):
        p, o = (slice(1, 1 + len(ids)) for ids in (frame.person_ids, frame.object_ids))
        keypoints[camera, p], person_ids[camera, p] = frame.keypoints, frame.person_ids
        boxes[camera, o], object_ids[camera, o] = frame.boxes, frame.object_ids
    return [times, keypoints, person_ids, boxes, object_ids]


@pytest.mark.parametrize(("object_labels", "convert"), [(True, np.asarray), (False, Tensor)])
def test_each_camera_equals_its_own_stream(cameras, object_labels, convert):
    recognizer = gv.Recognizer(threads=2)
    card = recognizer.card
    batch = recognizer.batch(4, "coco17", SIZE, ZONES, object_labels=object_labels)
    streams = [recognizer.stream("coco17", SIZE, zones) for zones in ZONES]

    def wanted(segments):
        return [s for s in segments if object_labels or s.entity == "person"]

    for step, moment in enumerate(zip(*cameras, strict=True)):
        arrays, absent = as_arrays(moment), step % 7
        arrays[0][absent : absent + 1] = np.nan
        out = batch.push(*map(convert, arrays))
        assert not out.refused
        assert (out.labels[arrays[2] < 0] == -1).all()
        for n, frame in enumerate(moment):
            if n == absent:
                assert (out.labels[n] == -1).all()
                continue
            update = streams[n].push(frame)
            assert (out.started[n], out.ended[n]) == (wanted(update.started), wanted(update.ended))
            for slot, guess in enumerate(map(update.people.get, frame.person_ids), 1):
                assert card.person_labels[out.labels[n, slot]] == guess.label
                assert (out.confidences[n, slot], out.targets[n, slot]) == (
                    guess.confidence,
                    guess.target,
                )
            if object_labels:
                assert card.object_labels[out.object_labels[n, 1]] == update.objects[0].label
    last = batch.close()
    assert [last.ended[n] for n in range(4)] == [wanted(s.close().ended) for s in streams]


def test_a_refused_camera_holds_up_no_other(recognizer, cameras):
    arrays = as_arrays([camera[0] for camera in cameras])
    arrays[1][2, 1, 0, 0] = np.inf
    out = recognizer.batch(4, "coco17", SIZE).push(*arrays)
    assert list(out.refused) == [2]
    assert isinstance(out.refused[2], gv.InputError)
    assert "infinite" in str(out.refused[2])
    assert (out.labels[:, 1] >= 0).tolist() == [True, True, False, True]


@pytest.mark.parametrize(
    ("index", "change", "message"),
    [
        (0, lambda a: a[:3], r"times must be numbers of the shape \(4,\)"),
        (0, lambda a: (a + 1.8e9).astype("f4"), "float64"),
        (1, lambda a: a[:, :2], r"keypoints must have the shape \(4, 5, joints, 2 or 3\)"),
        (1, lambda a: a[:, :, :14], '14 keypoints, but skeleton "coco17"'),
        (2, lambda a: a + 0.5, "integer or text"),
        (2, lambda a: None, "0 person_ids"),
    ],
)
def test_a_wrong_array_is_named(recognizer, cameras, index, change, message):
    arrays = as_arrays([camera[0] for camera in cameras])
    arrays[index] = change(arrays[index])
    with pytest.raises(gv.InputError, match=message):
        recognizer.batch(4, "coco17", SIZE).push(*arrays)


def test_zones_are_given_by_camera(recognizer):
    with pytest.raises(gv.InputError, match="an entry for each"):
        recognizer.batch(1, "coco17", SIZE, ZONES[0])


@pytest.mark.parametrize("chunked", [False, True])
def test_a_step_gives_the_news_that_pushes_give(recognizer, cameras, chunked):
    alone = [play(recognizer.stream("coco17", SIZE), camera) for camera in cameras]
    streams = [recognizer.stream("coco17", SIZE) for _ in range(5)]
    streams[4].close()
    for step, moment in enumerate(zip(*cameras, strict=True)):
        frames = [*moment, moment[0]]
        if chunked:
            rising = (replace(frame, time=n) for n, frame in enumerate(frames))
            frames = Chunk.from_frames(rising, gv.Skeleton.of("coco17"))
            frames.times[:] = moment[0].time
        news = recognizer.step(streams, frames)
        assert list(news.refused) == [4]
        for n, updates in enumerate(alone):
            assert (
                replace(streams[n].guesses(), started=news.started[n], ended=news.ended[n])
                == updates[step]
            )
