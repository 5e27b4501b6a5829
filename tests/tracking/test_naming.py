import numpy as np
import pytest

from geovis_edge.data.frame import Frame
from geovis_edge.data.timeline import Segment, Timeline
from geovis_edge.data.tracks import Tracks
from geovis_edge.data.zone import Zone
from geovis_edge.errors import InputError
from geovis_edge.tracking.naming import name_people, name_segments

PLACES = [Zone("Anna", (0, 0, 0.4, 1)), Zone("Ben", (0.6, 0, 1, 1))]
# An id, its first and last frame, and its x: 1 and 2 are one worker, and 4 visits her bench.
STAYS = [(1, 0, 50, 20), (2, 50, 99, 20), (3, 0, 99, 80), (4, 60, 90, 30), (5, 0, 99, 50)]


@pytest.fixture
def tracks():
    frames = []
    for number in range(100):
        here = {id: x for id, first, last, x in STAYS if first <= number <= last}
        bodies = np.array([[[x, 40], [x, 60]] for x in here.values()])
        frames.append(Frame(number / 10, bodies, list(here)))
    return Tracks.from_frames(frames, ["head", "neck"], (100, 100))


def ids_at(tracks, *numbers):
    frames = list(tracks)
    return [frames[number].person_ids for number in numbers]


def test_tracks_take_the_name_of_their_place_but_a_visitor_does_not(tracks):
    assert ids_at(name_people(tracks, places=PLACES), 0, 50, 70) == [
        ["Anna", "Ben", 5],
        ["Anna", 2, "Ben", 5],
        ["Anna", "Ben", 4, 5],
    ]


def test_ids_win_over_places(tracks):
    named = name_people(tracks, {"Anna": [1, "4"]}, PLACES)
    assert ids_at(named, 0, 70) == [["Anna", "Ben", 5], [2, "Ben", "Anna", 5]]


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        ({"Anna": [1, 3]}, "3 and 1 cannot both be Anna"),
        ({"3": [1]}, "3 and 1 cannot both be 3"),
        ({"Anna": [1], "Ben": [1]}, "both Anna and Ben"),
        ({"Anna": [9]}, "no person 9"),
    ],
)
def test_impossible_names_are_refused(tracks, ids, message):
    with pytest.raises(InputError, match=message):
        name_people(tracks, ids)


def test_segments_of_people_are_named_and_objects_are_not():
    timeline = Timeline([Segment("person", 1, 0, 1, "a"), Segment("object", 1, 0, 1, "b")])
    assert [segment.id for segment in name_segments(timeline, {"Anna": [1]})] == ["Anna", 1]
