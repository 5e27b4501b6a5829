from tests.evaluation.clips import spell

from geovis_edge.data.timeline import Segment, Timeline
from geovis_edge.plots.timeline import plot_timeline


def names(axes):
    return [label.get_text() for label in axes.get_yticklabels()]


def test_truth_and_result_share_colours_and_a_short_clock():
    result, truth = spell(".b", origin=1.7e9), spell("ab", id="1", origin=1.7e9)
    (axes,) = plot_timeline(Timeline(result), Timeline(truth)).axes
    assert names(axes) == ["person 1, truth", "person 1, model"]
    (a, b), (guessed,) = (bar.get_facecolor().tolist() for bar in axes.collections)
    assert guessed == b != a
    assert axes.collections[1].get_paths()[0].get_extents().intervalx.tolist() == [1, 2]
    assert "2023-11-14 22:13:20" in axes.get_xlabel()


def test_a_crowd_keeps_the_people_seen_longest():
    people = [Segment("person", i, 0, i + 1, "a") for i in range(40)]
    (axes,) = plot_timeline(Timeline([*people, Segment("object", "cup", 0, 99, "x")])).axes
    assert set(names(axes)) == {f"person {i}" for i in range(10, 40)}
    assert "11 more" in axes.get_xlabel()


def test_an_empty_timeline_says_so():
    figure = plot_timeline(Timeline())
    figure.draw_without_rendering()
    assert figure.axes[0].get_title() == "No segments"
