import pytest

from geovis_edge.data.bones import bones
from geovis_edge.data.skeleton import Skeleton


def named_bones(layout):
    skeleton = Skeleton.of(layout)
    return [(skeleton.joints[a], skeleton.joints[b]) for a, b in bones(skeleton)]


@pytest.mark.parametrize("layout", ["coco17", "coco18", "body25", "halpe26", "scene14", "cad9"])
def test_every_joint_has_a_bone_and_none_is_drawn_twice(layout):
    found = named_bones(layout)
    assert {joint for bone in found for joint in bone} == set(Skeleton.of(layout).joints)
    assert len({frozenset(bone) for bone in found}) == len(found)


def test_a_bone_passes_over_a_missing_joint():
    assert named_bones(["left_hand", "tail", "left_shoulder"]) == [("left_shoulder", "left_hand")]
