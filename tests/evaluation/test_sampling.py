import numpy as np
import pytest

from geovis_edge.data.timeline import Segment
from geovis_edge.evaluation.sampling import labels_at, rows_at


def span(start, end, label="a", target=None):
    return Segment("person", 1, start, end, label, target)


@pytest.mark.parametrize("origin", [0, 1.8e9])
def test_a_frame_within_a_millisecond_of_a_boundary_lies_on_it(origin):
    segments = [span(origin, origin + 0.067), span(origin + 0.067, origin + 0.1)]
    assert rows_at(segments, origin + np.arange(-1, 4) / 30).tolist() == [-1, 0, 0, 1, -1]


def test_a_nested_segment_interrupts_an_open_one():
    assert rows_at([span(0, None), span(1, 2)], np.arange(4.0)).tolist() == [0, 1, 0, 0]


def test_labels_and_targets_become_indices_and_targets_compare_by_text():
    segments = [span(0, 1, "b", 7), span(1, 2, "a"), span(2, 3, "unknown", "cup")]
    labels, targets = labels_at(segments, np.arange(4.0), ["a", "b"], ["None", "7"])
    assert labels.tolist() == [1, 0, -1, -1]
    assert targets.tolist() == [1, -1, -1, -1]


def test_no_segments_label_nothing():
    assert labels_at([], np.arange(2.0), ["a"])[0].tolist() == [-1, -1]
