"""Values that change smoothly over time."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


class Keyframes:
    """A vector that rests between moves. Moves are added in the order of time."""

    def __init__(self, time: float, value: ArrayLike) -> None:
        self._times = [time]
        self._values = [np.array(value, np.float64, ndmin=1)]

    @property
    def last(self) -> Array:
        """Where the newest move ends."""
        return self._values[-1]

    def move(self, start: float, seconds: float, value: ArrayLike) -> None:
        """Go to `value`, from `start` or from the end of the move before, whichever is later."""
        start = max(start, self._times[-1] + 1e-6)
        self._times += [start, start + max(seconds, 1e-6)]
        self._values += [self.last, np.array(value, np.float64, ndmin=1)]

    def eased(self, times: Array) -> Array:
        """(times, width) on minimum-jerk curves, the bell-shaped speed of a human reach."""
        return self._sample(times, ease=True)

    def rounded(self, times: Array, seconds: float) -> Array:
        """(times, width) at constant speed, with the corners rounded over `seconds`."""
        around = times + np.linspace(-0.5, 0.5, 7)[:, None] * seconds
        mean: Array = self._sample(around, ease=False).mean(axis=0)
        return mean

    def _sample(self, times: Array, *, ease: bool) -> Array:
        values = np.array([*self._values, self.last])
        position = np.interp(times, self._times, np.arange(len(self._times)))
        before = position.astype(np.intp)
        share = (position - before)[..., None]
        if ease:
            share = share**3 * (10 - 15 * share + 6 * share**2)
        sampled: Array = values[before] + share * (values[before + 1] - values[before])
        return sampled


def wander(times: Array, period: float, width: int, rng: np.random.Generator) -> Array:
    """(times, width) of smooth noise with unit spread, which turns about once a `period`."""
    speeds = 2 * np.pi / period * rng.uniform(0.3, 1.5, (3, 1, width))
    phases = rng.uniform(0, 2 * np.pi, (3, 1, width))
    noise: Array = np.sin(times[:, None] * speeds + phases).sum(axis=0) / np.sqrt(1.5)
    return noise
