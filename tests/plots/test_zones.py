import numpy as np

from geovis_edge.data.zone import Zone
from geovis_edge.plots.zones import plot_zones


def test_boxes_and_heat_land_on_their_pixels_and_names_stay_text():
    zones = [Zone("zone1", (0.1, 0.5, 0.3, 1.0)), Zone(r"$\oops$", (0.6, 0.1, 0.9, 0.2))]
    figure = plot_zones(zones, (400, 200), np.array([[0.2, 0.75]]))
    figure.draw_without_rendering()
    (axes,) = figure.axes
    np.testing.assert_allclose(axes.patches[0].get_bbox().extents, (40, 100, 120, 200))
    assert [text.get_text()[:1] for text in axes.texts] == ["1", "2"]
    heat = axes.images[0].get_array()
    np.testing.assert_allclose(np.argwhere(heat)[0] / heat.shape, (0.75, 0.2), atol=0.02)
