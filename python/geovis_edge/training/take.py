"""A stretch of a recording as dense arrays, which is the form that augmentation works on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geovis_edge._engine import LONGEST_INTERPOLATION, TIME_TOLERANCE
from geovis_edge.data.chunk import Floats
from geovis_edge.data.skeleton import Skeleton

Codes = NDArray[np.int64]
Times = NDArray[np.float64]

NONE = -1
"""No label, or no target."""


@dataclass(frozen=True)
class Cast:
    """The people, or the objects and zones. Arrays are (frames, members, ...)."""

    points: Floats
    """(frames, members, points, 2): joints or two corners, NaN where unseen."""
    appearance: Floats
    labels: Codes
    names: NDArray[np.object_]
    """(members,)"""
    fixed: NDArray[np.bool_]
    """(members,): true for zones."""

    def __len__(self) -> int:
        return len(self.names)

    @property
    def seen(self) -> NDArray[np.bool_]:
        """(frames, members)"""
        return np.asarray(np.isfinite(self.points[..., 0]).any(2))

    def pick(self, members: Any) -> "Cast":
        """Some of the members."""
        arrays: tuple[NDArray[Any], ...] = (self.points, self.appearance, self.labels)
        points, appearance, labels = (array[:, members] for array in arrays)
        return Cast(points, appearance, labels, self.names[members], self.fixed[members])

    @staticmethod
    def unseen(frames: int, members: int, points: int, width: int) -> "Cast":
        """Members with no position, label or name yet. `width` is their appearance's."""
        return Cast(
            np.full((frames, members, points, 2), np.nan, np.float32),
            np.full((frames, members, width), np.nan, np.float32),
            np.full((frames, members), NONE),
            np.full(members, None, object),
            np.zeros(members, bool),
        )

    @staticmethod
    def join(casts: Sequence["Cast"]) -> "Cast":
        """The members of several casts with the same frames."""
        return Cast(
            np.concatenate([cast.points for cast in casts], 1),
            np.concatenate([cast.appearance for cast in casts], 1),
            np.concatenate([cast.labels for cast in casts], 1),
            np.concatenate([cast.names for cast in casts]),
            np.concatenate([cast.fixed for cast in casts]),
        )


@dataclass(frozen=True)
class Take:
    """Frames in which every member has a place."""

    times: Times
    skeleton: Skeleton
    size: tuple[int, int]
    torso: float
    """The people's usual torso length, in pixels."""
    people: Cast
    objects: Cast
    targets: Codes
    """(frames, people): a member of `objects`."""

    @property
    def duration(self) -> float:
        return float(self.times[-1] - self.times[0])

    @cached_property
    def labelled_times(self) -> Times:
        """Of the frames in which a person has a label while in sight."""
        return self.times.compress((self.people.seen & (self.people.labels != NONE)).any(1))

    @property
    def labelled_seconds(self) -> float:
        """How long those frames last. A lone frame counts too."""
        return len(self.labelled_times) * max(self.duration, TIME_TOLERANCE) / len(self.times)

    def at_rate(self, rate: float) -> "Take":
        """The whole take, with a frame for each step."""
        return self.replayed(np.arange(self.times[0], self.times[-1] + 1e-6, 1 / rate), rate)

    def replayed(self, moments: Times, rate: float) -> "Take":
        """A frame for each of `moments`, played at `rate`. Outside the take, nobody is there.

        A step stands for the time until the next, so its labels are those of that time's middle.
        """
        last = len(self.times) - 1
        place = np.interp(moments, self.times, np.arange(last + 1))
        before = place.astype(np.int64)
        after, nearest = np.minimum(before + 1, last), place.round().astype(np.int64)
        share = (place - before).astype(np.float32)[:, None, None, None]
        outside = (moments < self.times[0]) | (moments > self.times[-1])
        outside |= np.abs(self.times[nearest] - moments) > LONGEST_INTERPOLATION
        middles = moments + np.diff(moments, append=moments[-1]) / 2
        labelled = (np.searchsorted(self.times, middles + TIME_TOLERANCE, "right") - 1).clip(0)

        def replay(cast: Cast) -> Cast:
            between = cast.points[before] * (1 - share) + cast.points[after] * share
            points = np.where(np.isnan(between), cast.points[nearest], between)
            points[outside] = np.nan
            labels = np.where(outside[:, None], NONE, cast.labels[labelled])
            return replace(cast, points=points, appearance=cast.appearance[nearest], labels=labels)

        return replace(
            self,
            times=np.arange(len(moments)) / rate,
            people=replay(self.people),
            objects=replay(self.objects),
            targets=self.targets[labelled],
        )

    def moved(self, matrix: NDArray[Any], shift: NDArray[Any]) -> "Take":
        """Each point p becomes `matrix @ p + shift`. Boxes stay upright."""
        linear, offset = matrix.T.astype(np.float32), shift.astype(np.float32)
        centres = self.objects.points.mean(2, keepdims=True)
        corners = (self.objects.points - centres) * np.abs(np.diag(linear)) + _times(
            centres, linear
        )
        return replace(
            self,
            torso=self.torso * abs(float(matrix[1, 1])),
            people=replace(self.people, points=_times(self.people.points, linear) + offset),
            objects=replace(self.objects, points=corners + offset),
        )


def _times(points: Floats, matrix: Floats) -> Floats:
    return (points.reshape(-1, 2) @ matrix).reshape(points.shape)
