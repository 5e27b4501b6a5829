import numpy as np

from geovis_edge.serve.cameras.hands import Hands
from geovis_edge.serve.cameras.lines import View
from geovis_edge.simulation.lobby import simulate_lobby
from geovis_edge.tracking.boxes import overlaps


def hands_after(clip, budget):
    hands = Hands(View(clip.tracks.skeleton, clip.tracks.size), budget)
    for frame in clip.tracks:
        hands.add(frame.time, frame)
    return hands


def test_the_machines_are_suggested_and_a_small_budget_forgets_them():
    clip = simulate_lobby(seed=3, duration=900, rate=10, machines=2).clip
    survey = hands_after(clip, 16 << 20).survey()
    machines = np.array([zone.box for zone in clip.zones])
    suggested = np.array([zone.box for zone in survey["suggested"]])
    assert (overlaps(machines, suggested).max(axis=1) > 0.25).all()
    x, y, _ = max(survey["heat"], key=lambda cell: cell[2])
    assert any(x1 < x < x2 and y1 < y < y2 for x1, y1, x2, y2 in machines)
    assert hands_after(clip, 100).survey() == {"suggested": [], "heat": []}
