import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.formats.letters import ANY_LETTER

from geovis_edge.data.zone import Zone
from geovis_edge.errors import InputError
from geovis_edge.formats.zones import read_zones, write_zones

BOXES = st.tuples(st.floats(0, 0.4), st.floats(0, 0.4), st.floats(0.5, 1), st.floats(0.5, 1))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(boxes=st.dictionaries(st.text(ANY_LETTER, min_size=1, max_size=5), BOXES, max_size=4))
def test_zones_read_back_unchanged(tmp_path_factory, boxes):
    zones = [Zone(name, box) for name, box in boxes.items()]
    write_zones(zones, path := tmp_path_factory.getbasetemp() / "round.json")
    assert read_zones(path) == zones


def test_numpy_numbers_are_written(tmp_path):
    write_zones([Zone("a", tuple(np.float32([0, 0.25, 0.5, 1])))], path := tmp_path / "z.json")
    assert read_zones(path) == [Zone("a", (0, 0.25, 0.5, 1))]


def test_labelme_shapes_become_their_bounding_boxes(saved):
    shapes = [
        ("bin", "rectangle", [[100, 50], [20, 10]], None),
        ("bin ", "circle", [[100, 50], [106, 58]], None),
        ("bin1", "polygon", [[0, 0], [40, 0], [20, 30]], 4),
        ("bin1", "polygon", [[150, 80], [260, 80], [160, 90]], 4),
        ("edge", "line", [[0, 0], [9, 9]], None),
    ]
    keys = ("label", "shape_type", "points", "group_id")
    listed = [dict(zip(keys, shape, strict=True)) for shape in shapes]
    assert read_zones(
        saved("a.json", {"shapes": listed, "imageWidth": 200, "imageHeight": 100})
    ) == [
        Zone("bin2", (0.1, 0.1, 0.5, 0.5)),
        Zone("bin3", (0.45, 0.4, 0.55, 0.6)),
        Zone("bin1", (0, 0, 1, 0.9)),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"zones": [{"name": "a", "box": [10, 20, 300, 400]}]}, r"a\.json: .*fractions"),
        ({"zones": [{"name": "a", "box": [0, 0, 1, 1]}] * 2}, '2 are "a"'),
        ({"zones": [{"name": "a"}]}, "box"),
        ({"areas": []}, 'expected "zones"'),
        ({"shapes": []}, "imageWidth"),
        ('{"zones": [\n{"name": "a",, }]}', "line 2: not valid JSON"),
    ],
)
def test_bad_zones_are_refused(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_zones(saved("a.json", content))
