import numpy as np
import pytest

from geovis_edge.data.frame import Frame
from geovis_edge.data.tracks import FRAMES_PER_CHUNK, Tracks
from geovis_edge.errors import InputError

BODY = np.ones((1, 17, 2))


def tracks_of(frames):
    return Tracks.from_frames(frames, "coco17", (640, 480))


def test_a_caller_may_reuse_its_buffers():
    def frames():
        keypoints, ids, vectors = (
            np.zeros((1, 17, 3), np.float32),
            [0],
            np.zeros((1, 2), np.float32),
        )
        for count in range(3):
            keypoints[:] = vectors[:] = ids[0] = count
            yield Frame(count, keypoints, ids, person_appearance=vectors)

    got = [
        (f.person_ids[0], f.keypoints.max(), f.person_appearance.max()) for f in tracks_of(frames())
    ]
    assert got == [(0, 0, 0), (1, 1, 1), (2, 2, 2)]


@pytest.mark.parametrize("ids", [np.array([7]), np.array([7.0]), [np.int32(7)], (7,)])
def test_ids_become_plain_integers(ids):
    (frame,) = tracks_of([Frame(0, BODY, ids)])
    assert [(type(id), id) for id in frame.person_ids] == [(int, 7)]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (Frame(2, np.ones((1, 18, 3)), [7]), "at 2 s: person 7 has 18 .*coco18"),
        (Frame(2, BODY), "0 person_ids"),
        (Frame(2, np.ones((1, 17, 4)), [7]), r"\(1, 17, 4\)"),
        (Frame(2, BODY, [1.5]), "an id must be"),
        (Frame(2, BODY, [7], person_appearance=[1, 2]), "appearance"),
        (Frame(2, boxes=[[1, 2, 3]], object_ids=["a"]), r"\(objects, 4\)"),
        (Frame(2, boxes=[[1, 2, 3, 4]], object_ids=["a"], object_names=["a", "b"]), "object_names"),
    ],
)
def test_a_misshapen_frame_is_named(frame, message):
    with pytest.raises(InputError, match=message):
        tracks_of([frame])


def test_time_must_rise_from_one_chunk_to_the_next():
    with pytest.raises(InputError, match="time must rise"):
        tracks_of(map(Frame, [*range(FRAMES_PER_CHUNK), 0]))


def test_the_census_lists_tracked_ids_by_their_text():
    frames = [Frame(time, BODY, [id]) for time, id in enumerate([9, None, "9", -1, "anna"])]
    assert tracks_of(frames).census() == (5, ["9", "anna"], [])
