import pytest

from geovis_edge.errors import InputError
from geovis_edge.plots.confusion import plot_confusion


def test_rows_are_shares_of_the_true_label_even_for_one_never_true():
    axes = plot_confusion(["a", "b"], [[6, 3, 1], [0, 0, 0]]).axes[0]
    assert axes.images[0].get_array().tolist() == [[60, 30, 10], [0, 0, 0]]


def test_a_wrong_shape_is_refused():
    with pytest.raises(InputError, match="no prediction"):
        plot_confusion(["a"], [[1]])
