"""What a stream has told about its people, as the rules see it."""

from dataclasses import dataclass
from math import inf

from geovis_edge._engine import TIME_TOLERANCE
from geovis_edge.data.frame import Id

HANDOVER = 0.5
"""While a tracker swaps one id for another, it may show both for this many seconds."""


@dataclass(eq=False, slots=True)
class Presence:
    """An unbroken stay of one id in the picture, whatever its labels."""

    id: Id
    who: str
    """The same for all ids that are known to be one person."""
    since: float
    until: float = inf
    newest_start: float = inf
    has_walked: bool = False
    upright_until: float = -inf
    down_since: float = inf

    def seen_with(self, other: "Presence", now: float) -> bool:
        # Looking no further ahead than a stream can gives a timeline the same events.
        until = min(self.until, other.until, now + HANDOVER + TIME_TOLERANCE)
        return until - max(self.since, other.since) > HANDOVER


@dataclass(eq=False, slots=True)
class Run:
    """A person's segment. Its end and its confidence are filled in when they are told."""

    person: Presence
    label: str
    target: Id | None
    start: float
    end: float = inf
    confidence: float | None = None
    areas: frozenset[str] = frozenset()
    """Where the person stands at the moment that the rules have reached."""

    @property
    def is_last(self) -> bool:
        """Whether no later run of its person has been told."""
        return self.start == self.person.newest_start

    @property
    def is_brief(self) -> bool:
        return self.end - self.start <= HANDOVER
