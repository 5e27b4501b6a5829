import numpy as np

import geovis_edge as gv
from geovis_edge.runtime.card import Features
from geovis_edge.simulation.tabletop import tabletop_demo
from geovis_edge.training.augmentation import mirrored, side_by_side
from geovis_edge.training.batches import batch_of
from geovis_edge.training.symmetry import can_mirror
from geovis_edge.training.takes import Classes, takes_of

FEATURES = Features(
    ("head", "neck", "left_shoulder", "right_shoulder", "left_hand", "right_hand"), 10, 2, 4, 4
)


def takes(clips):
    names = tuple(sorted({s.label for clip in clips for s in clip.labels if s.entity == "person"}))
    return names, [take for clip in clips for take in takes_of(clip, FEATURES, Classes(names, ()))]


def test_each_row_is_taught_the_labels_of_its_own_past():
    demo = tabletop_demo()
    names, (take,) = takes([demo])
    batch = batch_of([take.replayed(np.arange(160) / 10, 10)], [1], FEATURES, window=4)
    script = [s for s in demo.labels if s.entity == "person"]
    for step in range(3, 160):
        for back in range(4):
            middle = (step - back) / 10 + 0.05
            near = {s.label for s in script if s.start - 0.04 <= middle < s.end + 0.04}
            assert names[batch.labels[step, back]] in near
    assert batch.labels[0, 1:4].tolist() == [-1] * 3
    assert names[batch.labels[0, 4]] == script[1].label


def test_a_target_stays_with_its_person_in_a_crowd():
    _, (take,) = takes([tabletop_demo()])
    take = take.replayed(np.arange(160) / 10, 10)
    crowd = side_by_side([take, mirrored(take)], np.random.default_rng(0))
    assert set(crowd.targets[:, 0]) == {-1, 0, 1}
    assert set(crowd.targets[:, 1]) == {-1, 2, 3}


def test_mirroring_twice_changes_nothing():
    _, (take,) = takes([tabletop_demo()])
    again = mirrored(mirrored(take))
    np.testing.assert_allclose(again.people.points, take.people.points, atol=1e-3)
    np.testing.assert_allclose(again.objects.points, take.objects.points, atol=1e-3)


def test_one_handed_people_do_not_forbid_mirroring(shared_data):
    names, found = takes(gv.read_dataset(shared_data / "cad120").select(["subject1"]).clips)
    assert can_mirror(found, FEATURES.joints, len(names))
