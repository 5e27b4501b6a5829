"""Which joints to join when a skeleton is drawn."""

from itertools import pairwise

from geovis_edge.data.skeleton import Skeleton

_SIDED_CHAINS = (
    "shoulder elbow wrist hand",
    "shoulder hip knee ankle heel foot foot_index big_toe small_toe",
    "wrist pinky",
    "wrist index",
    "wrist thumb",
)
CHAINS = (
    ("head_top", "head", "nose", "neck", "torso", "mid_hip"),
    ("left_ear", "left_eye", "nose", "right_eye", "right_ear"),
    ("left_shoulder", "neck", "right_shoulder"),
    ("left_hip", "mid_hip", "right_hip"),
    *(
        tuple(f"{side}_{joint}" for joint in chain.split())
        for side in ("left", "right")
        for chain in _SIDED_CHAINS
    ),
)
"""Joint names along the body. A bone passes over any that a skeleton lacks."""


def bones(skeleton: Skeleton) -> list[tuple[int, int]]:
    """The pairs of joint indices to join. Joints with unknown names have no bone."""
    index = {name: i for i, name in enumerate(skeleton.joints)}
    return [bone for chain in CHAINS for bone in pairwise(index[j] for j in chain if j in index)]
