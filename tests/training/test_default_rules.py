import pytest
from tests.training.made import clip, poses

import geovis_edge as gv
from geovis_edge.runtime.card import Labels
from geovis_edge.training.default_rules import default_rules

TRACKS = clip(0, poses("rest", "up"), segments=1).tracks


def rules_for(rows, aimed):
    names = tuple(sorted({row[2] for row in rows}))
    labels = Labels(names, ((0,) * len(names),) * len(names), tuple(n in aimed for n in names))
    timeline = gv.Timeline(gv.Segment("person", 1, *row) for row in rows)
    rules = default_rules([gv.Clip("a", "a", TRACKS, timeline, [])], labels)
    return {rule.name: (rule.for_, rule.max_gap) for rule in rules}


def test_short_steps_get_short_times_and_visits_keep_the_usual_ones():
    rows = [(0, 0.8, "pick", "bin"), (0.8, 2, "idle"), (2, 2.8, "pick", "bin")]
    rows += [(10, 50, "pay", "till"), (80, 120, "pay", "till")]
    found = rules_for(rows, aimed={"pick", "pay"})
    assert found == {"pay": (3, 5), "pick": pytest.approx((0.4, 0.6))}


def test_without_targets_every_label_has_a_rule():
    assert list(rules_for([(0, 1, "up"), (1, 2, "rest")], aimed=())) == ["rest", "up"]
