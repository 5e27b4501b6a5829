import math

import pytest

from geovis_edge.errors import InputError
from geovis_edge.plots.losses import plot_losses


def test_each_curve_has_a_panel_and_skips_epochs_without_a_value():
    figure = plot_losses({"loss": [3, 2], "F1": [math.nan, 80], "unused": []})
    drawn = {axes.get_title(): axes.lines[0].get_xydata().tolist() for axes in figure.axes}
    assert drawn == {"loss": [[1, 3], [2, 2]], "F1": [[2, 80]], "unused": []}


def test_no_curves_are_refused():
    with pytest.raises(InputError):
        plot_losses({})
