"""One stretch in which a rule held."""

from dataclasses import dataclass, field

from geovis_edge.data.frame import Id


@dataclass(frozen=True, slots=True)
class Event:
    """`end` is None while it goes on. Events are equal if they tell the same of who and when."""

    label: str | None
    """None if the rule asks for no label or target."""
    target: Id | None
    start: float
    end: float | None
    person_ids: tuple[Id, ...] = ()
    """The ids that its people had, oldest first; at most the last 64."""
    rule: str = ""
    """The rule's name, by default the label."""
    confidence: float | None = field(default=None, compare=False)
    """The mean over the labelled time."""
    last_seen: float | None = field(default=None, compare=False)
    """The newest time at which the rule is known to have held."""
    id: int = field(default=0, compare=False)
    """Counts one `Events`' events from 1, and stays the same from start to end."""

    def __post_init__(self) -> None:
        if not self.rule:
            object.__setattr__(self, "rule", self.label or "")

    @property
    def duration(self) -> float | None:
        """Seconds from start to end, gaps included."""
        return None if self.end is None else self.end - self.start
