"""The rules that a model brings along, with times that suit its training data."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from geovis_edge._engine import TIME_TOLERANCE
from geovis_edge.data.dataset import Clip
from geovis_edge.data.rule import LONGEST_NAME, Rule
from geovis_edge.runtime.card import Labels

LONGEST_WAIT, LONGEST_GAP = 3.0, 5.0
"""Seconds: what suits visits, and so the most for any label."""
BRIEF = 0.02
"""The quantile that stands for the shortest, so that one slip of the pen does not."""


def default_rules(clips: Iterable[Clip], labels: Labels) -> tuple[Rule, ...]:
    """One for each label that has a target, or for every label if none has.

    An event counts after half of a brief action, and ends after half of a brief pause between two.
    """
    lengths, pauses = defaultdict(list), defaultdict(list)
    for clip in clips:
        ends: dict[tuple[str, str, str], float] = {}
        for row in sorted(clip.labels, key=lambda row: row.start):
            if row.entity == "person" and row.end is not None:
                action = (str(row.id), row.label, str(row.target))
                lengths[row.label].append(row.end - row.start)
                if (pause := row.start - ends.get(action, row.start)) > TIME_TOLERANCE:
                    pauses[row.label].append(pause)
                ends[action] = row.end
    aimed = [name for name, has in zip(labels.names, labels.has_target, strict=True) if has]
    return tuple(
        Rule(
            name[:LONGEST_NAME],
            label=name,
            for_=_half_of_brief(lengths[name], LONGEST_WAIT),
            max_gap=_half_of_brief(pauses[name], min(max(lengths[name], default=0), LONGEST_GAP)),
        )
        for name in aimed or filter(None, labels.names)
    )


def _half_of_brief(seconds: Sequence[float], most: float) -> float:
    return round(min(float(np.quantile(seconds, BRIEF)) / 2 if seconds else most, most), 2)
