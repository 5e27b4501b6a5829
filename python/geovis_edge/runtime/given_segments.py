"""Labels for segments whose bounds are known."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import inf

from msgspec import structs

from geovis_edge.data.frame import Id
from geovis_edge.data.timeline import Segment, Timeline


def label_given(given: Iterable[Segment], found: Timeline) -> Timeline:
    """Give each segment the label and target that hold the most confident time within it."""
    entities = found.by_entity()
    voted = (_vote(s, entities.get((s.entity, str(s.id)), [])) for s in given)
    return Timeline(filter(None, voted))


def _vote(given: Segment, found: Sequence[Segment]) -> Segment | None:
    """`found` are one entity's, in order of time and without overlaps."""
    labels: dict[str, float] = defaultdict(float)
    targets: dict[tuple[str, Id | None], float] = defaultdict(float)
    covered = 0.0
    first = bisect_right(found, given.start, key=_end)
    for segment in found[first : bisect_left(found, _end(given), key=lambda s: s.start)]:
        overlap = min(_end(given), _end(segment)) - max(given.start, segment.start)
        if overlap > 0:
            covered += overlap
            labels[segment.label] += overlap * (segment.confidence or 0)
            targets[segment.label, segment.target] += overlap
    if not labels:
        return None
    label = max(labels, key=labels.__getitem__)
    _, target = max((key for key in targets if key[0] == label), key=targets.__getitem__)
    return structs.replace(given, label=label, target=target, confidence=labels[label] / covered)


def _end(segment: Segment) -> float:
    return inf if segment.end is None else segment.end
