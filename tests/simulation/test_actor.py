import numpy as np
import pytest

from geovis_edge.simulation.actor import WAYS, Actor
from geovis_edge.simulation.figure import Build
from geovis_edge.simulation.visitor import Visitor

SHOULDERS, HIPS, KNEES = slice(5, 7), slice(11, 13), slice(13, 15)


@pytest.mark.parametrize("way", WAYS)
def test_a_fall_ends_on_the_floor_within_two_seconds(way):
    for seed in range(10):
        actor = Actor(Build(), np.random.default_rng(seed))
        actor.fall(way)
        before, after = actor.joints(np.array([0.0, 2.0]))
        assert before[SHOULDERS, 1].mean() > 1.3
        assert after[SHOULDERS, 1].mean() < 0.65
        assert after[:, 1].min() > 0
        assert [row.label for row in actor.script] == ["standing", "lying"]


def test_whoever_sits_has_level_thighs_of_their_own_length():
    for seed in range(10):
        actor = Actor(Build(), np.random.default_rng(seed))
        actor.sit_down()
        (joints,) = actor.joints(np.array([actor.now]))
        thighs = joints[KNEES] - joints[HIPS]
        assert np.linalg.norm(thighs, axis=1) == pytest.approx(Build().leg / 2)
        assert np.abs(thighs[:, 1]).max() < 0.25


def test_a_visitor_walks_on_from_where_they_got_up():
    visitor = Visitor(1, 0.0, (0, 0, 0), np.random.default_rng(1))
    visitor.walk(np.array([2, 0, 0]))
    visitor.fall(3)
    visitor.walk(np.array([4, 0, 0]))
    hips = visitor.joints(np.arange(0, visitor.now, 0.02))[:, HIPS].mean(axis=1)
    assert np.linalg.norm(np.diff(hips, axis=0), axis=1).max() < 0.1
    labels = ["walking", "standing", "lying", "bending", "standing", "walking"]
    assert [row.label for row in visitor.script] == labels
