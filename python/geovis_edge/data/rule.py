"""A condition and a time, which make an event."""

import re
from math import inf

import msgspec

from geovis_edge.errors import InputError

FALLEN = "fallen"
"""A label that rules can ask for, of any model that knows `lying`: from a fall until up again."""
LONGEST_NAME = 256
USUAL_GAP, _LONGEST_USUAL_GAP = 5.0, 20.0

_CLOCK = r"\s*(\d\d?):([0-5]\d)\s*"
_HOURS = re.compile(f"{_CLOCK}[-\N{EN DASH}]{_CLOCK}")
_DAY = 24 * 60


class Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Every key that is given must hold."""

    name: str
    area: str | None = None
    people: int = 1
    """At least so many at once; with 1, the same person throughout."""
    label: str | tuple[str, ...] | None = None
    target: str | int | None = None
    hours: str | None = None
    """Such as "22:00-06:00", in local time."""
    for_: float = msgspec.field(default=0.0, name="for")
    """Seconds for which the condition must have held, without its gaps."""
    max_gap: float | None = None
    """A longer gap ends the event. See `gap`."""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not 0 < len(self.name) <= LONGEST_NAME:
            raise InputError(
                f"a rule's name must have 1 to {LONGEST_NAME} characters, but got {self.name!r}."
            )
        if mistake := self._mistake():
            raise InputError(f'rule "{self.name}": {mistake}.')

    @property
    def labels(self) -> tuple[str, ...]:
        """Empty if any label will do."""
        return (self.label,) if isinstance(self.label, str) else tuple(self.label or ())

    @property
    def gap(self) -> float:
        """By default it grows with `for`: the longer a stay, the longer its worst dropout."""
        if self.max_gap is not None:
            return self.max_gap
        if self.label == FALLEN:
            return 0.0  # That label bridges its own gaps.
        return min(max(self.for_ / 4, USUAL_GAP), _LONGEST_USUAL_GAP)

    def covers(self, minute: int) -> bool:
        """Whether this minute of the day lies within `hours`."""
        if self.hours is None:
            return True
        first, last = _minutes(self.hours)
        return first <= minute < last if first < last else not last <= minute < first

    def _mistake(self) -> str | None:
        if not isinstance(self.people, int) or self.people < 1:
            return f"people must be 1 or more, but got {self.people!r}"
        if self.label is not None and not (
            isinstance(self.label, str | list | tuple)
            and self.label
            and all(isinstance(label, str) and label for label in self.labels)
        ):
            return f'label must be a name such as "using", or a list, but got {self.label!r}'
        if FALLEN in self.labels and (len(self.labels) > 1 or self.target is not None):
            return f'the label "{FALLEN}" goes with no other label, and with no target'
        for key, value in {"for": self.for_, "max_gap": self.max_gap or 0}.items():
            if not (isinstance(value, int | float) and 0 <= value < inf):
                return f"{key} must be 0 or more seconds, but got {value!r}"
        if self.hours is not None and len(set(_minutes(self.hours))) != 2:
            return f'hours must be two times of day, such as "22:00-06:00", but got {self.hours!r}'
        return None


def _minutes(hours: str) -> tuple[int, ...]:
    """The first minute and the one after the last; empty if `hours` cannot be read."""
    match = _HOURS.fullmatch(str(hours))
    minutes = tuple(60 * int(match[n]) + int(match[n + 1]) for n in (1, 3)) if match else ()
    return minutes if all(minute <= _DAY for minute in minutes) else ()
