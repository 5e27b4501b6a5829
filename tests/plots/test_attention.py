from geovis_edge.data.frame import Frame
from geovis_edge.data.zone import Zone
from geovis_edge.plots.attention import plot_attention


def test_links_join_what_is_in_sight():
    keypoints = [[[50, 20, 1], [50, 40, 1]], [[0, 0, 1], [9, 9, 0.1]]]
    frame = Frame(1.0, keypoints, [7, 8], [[10, 10, 20, 20]], ["cup"])
    links = [
        ("person", "7", "object", "cup", 0.6),
        ("person", 7, "object", "shelf", 0.3),
        ("person", 7, "person", 8, 0.09),
        ("object", "cup", "person", 7, 0.01),
    ]
    zones = [Zone("shelf", (0.8, 0.1, 0.9, 0.2))]
    (axes,) = plot_attention(frame, ["head", "neck"], (200, 100), links, zones=zones).axes
    assert [text.get_text() for text in axes.texts] == ["person 7", "cup", "shelf", "0.60", "0.30"]
    assert axes.texts[2].xy == (170, 10)
    assert axes.get_xlabel().endswith(": 1")
    assert axes.yaxis_inverted()
