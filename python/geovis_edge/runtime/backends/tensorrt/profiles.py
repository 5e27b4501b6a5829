"""The sizes of the steps that an engine is built for."""

import math
from typing import NamedTuple

from geovis_edge._engine import LONGEST_WINDOW, PERSON_MEMORY
from geovis_edge.runtime.card import Card

STREAMS, PEOPLE, OBJECTS = 4, 4, 8
"""The defaults: cameras in one push, and what each sees."""

CALL_ROWS = 512
"""The engine calls the network once it has so many. TensorRT reserves memory for them all."""
TURNOVER = 4
"""Tracks that follow each other in one place, within one call on a recording."""


class Sizes(NamedTuple):
    """The dynamic axes of one call, by their names in the graph. A row is an entity at a step."""

    people: int
    objects: int
    tracks: int
    steps: int

    @property
    def rows(self) -> int:
        return self.people + self.objects

    def holds(self, other: "Sizes") -> bool:
        return all(mine >= theirs for mine, theirs in zip(self, other, strict=True))

    def with_room(self) -> "Sizes":
        """Each at the next power of two, which leaves room for a call's padding."""
        return Sizes(*(size and 1 << size.bit_length() for size in self))


class Profile(NamedTuple):
    """TensorRT tunes its kernels for `usual`, and reserves memory for `most`."""

    usual: Sizes
    most: Sizes

    @property
    def least(self) -> Sizes:
        return Sizes(*(min(size, 1) for size in self.usual))


Profiles = tuple[Profile, ...]
"""In order of their steps, each for an engine of its own. A call takes the first that holds it."""


def plan_profiles(
    card: Card, streams: int = STREAMS, people: int = PEOPLE, objects: int = OBJECTS
) -> Profiles:
    """One for live streams, unless the model is offline, and one for recordings and long gaps.

    A single one would reserve memory for the most tracks over the most steps.
    """
    objects *= card.reads_objects
    seen = people + objects
    # No call has more, however many streams there are.
    together = min(streams, CALL_ROWS // seen + 1)
    # The push that ends the longest dropout that a person outlives.
    dropout_steps = math.ceil(PERSON_MEMORY * card.rate) + 1
    live = Profile(
        Sizes(together * people, together * objects, together * seen, 1),
        Sizes(
            CALL_ROWS + people * dropout_steps,
            objects and CALL_ROWS + objects * dropout_steps,
            CALL_ROWS + seen,
            dropout_steps,
        ).with_room(),
    )
    steps = LONGEST_WINDOW if card.decoding.offline else max(CALL_ROWS // seen, 1)
    recording = Profile(
        Sizes(people * steps, objects * steps, seen, steps),
        Sizes(
            people * LONGEST_WINDOW,
            objects * LONGEST_WINDOW,
            seen * max(together, TURNOVER),
            LONGEST_WINDOW,
        ).with_room(),
    )
    return (recording,) if card.decoding.offline else (live, recording)
