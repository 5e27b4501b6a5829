"""Joints' names as other tools and people spell them: `LeftWrist`, `l_wrist`, `wrist-left`."""

from collections.abc import Sequence

from geovis_edge.data.skeleton import LAYOUTS, Skeleton
from geovis_edge.formats.table import column_key


def _spellings(name: str) -> list[str]:
    side, _, part = name.partition("_")
    if side not in ("left", "right"):
        return [name]
    return [name, side[0] + part, part + side, part + side[0]]


JOINT_NAMES = {
    column_key(spelling): name
    for layout in LAYOUTS.values()
    for name in layout
    for spelling in _spellings(name)
}
"""Ours, by the column key of each spelling."""


def skeleton_named(names: Sequence[str]) -> Skeleton | None:
    """The skeleton of these names, in our spelling. None if they are mere numbers."""
    if all(name.strip().isdigit() for name in names):
        return None
    return Skeleton.of([JOINT_NAMES.get(column_key(name), name) for name in names])
