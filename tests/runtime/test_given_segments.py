import pytest

from geovis_edge import Segment, Timeline
from geovis_edge.runtime.given_segments import label_given

FOUND = Timeline(
    [
        Segment("person", 1, 0, 2, "reaching", "cup", 0.5),
        Segment("person", 1, 2, 3, "moving", "cup", 1.0),
        Segment("person", 1, 3, 5, "moving", "box", 1.0),
        Segment("person", 1, 7, 8, "idle", None, 1.0),
        Segment("object", 1, 0, 8, "movable", None, 1.0),
    ]
)


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        (0, 2, [("reaching", "cup", 0.5)]),
        (0.5, 3, [("moving", "cup", 0.4)]),
        (2, 7, [("moving", "box", 1.0)]),
        (5, 7, []),
        (4.5, None, [("idle", None, 1 / 1.5)]),
    ],
)
def test_the_most_confident_time_within_a_segment_names_it(start, end, expected):
    labelled = label_given([Segment("person", "1", start, end, "")], FOUND)
    assert [(s.label, s.target, s.confidence) for s in labelled] == expected
