"""A colour for each label, the same in a terminal and in a picture. Needs no extra."""

import colorsys
from collections.abc import Iterable

# All are light enough for black text.
_PALETTE = (
    "#6baed6", "#fd9a44", "#74c476", "#ef7b7b", "#b39ddb", "#e8d44d",
    "#4dd0c4", "#f4a6d0", "#c49a6c", "#bdbdbd", "#c5e384", "#b7d7f5",
)  # fmt: skip
_GOLDEN_TURN = 0.381966


def label_colours(*groups: Iterable[str]) -> dict[str, str]:
    """A "#rrggbb" for each distinct label: group by group, each in alphabetical order."""
    labels = dict.fromkeys(label for group in groups for label in sorted(set(group)))
    return {label: _colour(i) for i, label in enumerate(labels)}


def _colour(index: int) -> str:
    if index < len(_PALETTE):
        return _PALETTE[index]
    rgb = colorsys.hls_to_rgb(index * _GOLDEN_TURN % 1, 0.55 + 0.14 * (index % 3), 0.6)
    return "#" + bytes(round(255 * part) for part in rgb).hex()
