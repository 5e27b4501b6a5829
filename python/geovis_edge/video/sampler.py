"""Picks the frames nearest to a steady rate. Each keeps its true time."""

from math import floor, inf


class Sampler:
    def __init__(self, rate: float, source_rate: float) -> None:
        self._period = 1 / rate
        self._slack = 0.5 / max(rate, source_rate)
        self._due = -inf

    def wants(self, time: float) -> bool:
        if self.passes_over(time):
            return False
        self._due = (self._due if time - self._due < self._period / 2 else time) + self._period
        return True

    def passes_over(self, time: float, earlier: float | None = None) -> bool:
        """Whether it will not want `time`, given that it is offered an `earlier` one first."""
        start = self._due - self._slack
        if earlier is None or start == -inf:
            return time < start
        beat, earlier_beat = (floor((each - start) / self._period) for each in (time, earlier))
        return beat < 0 or beat == earlier_beat
