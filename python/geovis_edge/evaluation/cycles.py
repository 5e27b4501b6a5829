"""The times that someone went through a list of steps, and where they departed from it."""

from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import pairwise

import msgspec

_Names = tuple[str, ...]


class Cycle(msgspec.Struct, frozen=True):
    """One pass, from the start of its first step to the end of its last."""

    id: str
    start: float
    end: float
    skipped: _Names
    out_of_order: _Names
    repeated: _Names

    @property
    def complete(self) -> bool:
        return not (self.skipped or self.out_of_order or self.repeated)


def find_cycles(
    id: str, rows: Sequence[tuple[str, float, float]], steps: Sequence[str]
) -> list[Cycle]:
    """Cut one person's labels, starts and ends into the cycles with the fewest departures.

    Other labels are passed over, and a step that goes on after a pause is one step.
    """
    steps, doubled = tuple(steps), {a for a, b in pairwise(steps) if a == b}
    done: list[tuple[str, float, float]] = []
    for label, start, end in (row for row in rows if row[0] in steps):
        goes_on = done and done[-1][0] == label and label not in doubled and len(steps) > 1
        done.append((label, done.pop()[1] if goes_on else start, end))
    names = tuple(label for label, _, _ in done)
    # For each count of steps done: the fewest departures, and where the last cycle then begins.
    best = [(0, 0)]
    for stop in range(1, len(done) + 1):
        firsts = range(max(stop - 2 * len(steps), 0), stop)
        costs = ((best[f][0] + sum(map(len, _departures(names[f:stop], steps))), f) for f in firsts)
        best.append(min(costs, key=lambda cost: (cost[0], names[cost[1]] != steps[0], -cost[1])))
    cycles, stop = [], len(done)
    while stop:
        first = best[stop][1]
        span = done[first][1], done[stop - 1][2]
        cycles.append(Cycle(id, *span, *_departures(names[first:stop], steps)))
        stop = first
    return cycles[::-1]


@lru_cache(maxsize=4096)
def _departures(done: _Names, steps: _Names) -> tuple[_Names, _Names, _Names]:
    """The steps that were skipped, out of order, and repeated."""
    blocks = SequenceMatcher(None, steps, done, autojunk=False).get_matching_blocks()
    in_order = Counter(name for start, _, size in blocks for name in steps[start : start + size])
    missed, extra = Counter(steps) - in_order, Counter(done) - in_order
    skipped, moved, repeated = missed - extra, missed & extra, extra - missed
    return tuple(skipped.elements()), tuple(moved.elements()), tuple(repeated.elements())
