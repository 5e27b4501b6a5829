"""Who is who: matches the bodies in a picture to known people, by place, size and colour."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import hypot

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from geovis_edge.tracking.boxes import Boxes, centers, extents, overlaps, union
from geovis_edge.video.figures import Figure
from geovis_edge.video.motion import Thumbnail
from geovis_edge.video.pictures import Picture
from geovis_edge.video.poses import Pose

Vector = NDArray[np.float64]

TRUSTED_SCORE = 0.35  # below it, the detector's box says more than the pose
STRONG_SCORE = 0.55  # more than a network gives to furniture
BANDS = 4  # of colour, from the shoulders to the knees
# Brightness, and two differences of colour, which shade changes less and so count for more.
OPPONENTS = np.array([[1, 1, 1], [4, -4, 0], [2, 2, -4]]).T / 3
PLACE_SPREAD, SPREAD_PER_SECOND, MAX_SPREAD = 0.08, 0.3, 1.0  # in body sizes
SIZE_SPREAD = 0.15
COLOUR_SPREAD, MAX_COLOUR_GAP = 1.2, 4  # the lights may go on, so colour alone parts nobody
MAX_COST = 9.0
FOLLOWED_GAIN, OVERLAP_GAIN, STRENGTH_GAIN = 1.0, 2.0, 4.0
VELOCITY_SECONDS = 0.5
TRAIL_SECONDS = 2.0
LYING_SHAPE = 0.45
COLOUR_SECONDS = 1.5
RESTING_SPEED = 0.15  # body sizes a second
COAST_SECONDS = 1.5  # a hidden person has more often stopped than kept going


@dataclass(eq=False)
class Body:
    """Someone in one picture."""

    box: Boxes
    pose: Pose | None
    score: float
    """The detector's; 0 for one that was followed."""
    size: float
    center: Vector
    """Of the trunk."""
    colours: Vector
    origin: "Person | None" = None
    """Whose place the crop was taken from."""

    @property
    def strength(self) -> float:
        """The pose's score, with some of the detector's."""
        return (self.pose.score if self.pose else 0.3) + 0.4 * self.score

    @classmethod
    def at(
        cls, picture: Picture, box: Boxes, pose: Pose | None, score: float, origin: "Person | None"
    ) -> "Body":
        left, top, right, bottom = box.tolist()
        if pose and (pose.score >= TRUSTED_SCORE or not score):
            (x, y), (hip_x, hip_y) = pose.trunk
        else:
            x = hip_x = (left + right) / 2
            y, hip_y = 0.8 * top + 0.2 * bottom, (top + bottom) / 2
        across, down = hip_x - x, hip_y - y
        # A strip along the spine and on to the knees, 4 pixels wide and 4 long for each band.
        strip = np.array(
            [[down / 12, across / 10, x - down / 6], [-across / 12, down / 10, y + across / 6]]
        )
        bands = picture.cut(strip, (4, 4 * BANDS)).reshape(BANDS, -1, 3).sum(1)
        colours = (np.sqrt(bands / 16) @ OPPONENTS).ravel()
        size = max(hypot(right - left, bottom - top), 1)
        return cls(box, pose, score, size, np.array([x + hip_x, y + hip_y]) / 2, colours, origin)


@dataclass(eq=False)
class Person:
    body: Body
    """As last seen."""
    time: float
    thumbnail: Thumbnail
    """Of the picture that gave the body."""
    colours: Vector
    size: float
    figure: Figure | None
    """Until this person has moved."""
    vouched: tuple[Thumbnail, Boxes]
    """The last picture and place in which the detector, or a strong pose, found them."""
    velocity: Vector = field(default_factory=lambda: np.zeros(2))
    sightings: int = 1
    trail: Boxes = field(init=False)
    """Around all their recent places, since a pose that fails shrinks to a part of the body."""
    posed: float = float("-inf")
    """The time of `body`, which `stay` does not renew."""
    credible: bool = False
    doubted: float | None = None
    """Since when only a weak pose has held them."""
    covered: bool = False
    """Lost behind someone else, so that they can only be waited for."""
    stirred: Boxes | None = None
    """Where something has moved since they were lost."""
    next_search: float = float("-inf")
    turn: int = 0
    """Counts the searches since they were last vouched for."""
    id: int | None = None

    def __post_init__(self) -> None:
        self.trail = self.body.box

    @property
    def at_rest(self) -> bool:
        return self.sightings > 1 and hypot(*self.velocity) < RESTING_SPEED * self.size

    def shift(self, time: float) -> Vector:
        return self.velocity * min(time - self.time, COAST_SECONDS)

    def expected_box(self, time: float) -> Boxes:
        return self.body.box + self.shift(time)[[0, 1, 0, 1]]

    def whereabouts(self, time: float) -> Boxes:
        if self.stirred is not None:
            return self.stirred
        return self.expected_box(min(time, self.time + VELOCITY_SECONDS))

    def floor(self) -> Boxes:
        """Where they would lie, had they fallen: along the bottom of their trail."""
        box = self.trail.copy()
        box[1] = max(box[1], box[3] - LYING_SHAPE * extents(box).max())
        return box

    def vouch(self, thumbnail: Thumbnail) -> None:
        self.vouched, self.doubted, self.turn = (thumbnail, self.body.box), None, 0

    def stay(self, time: float) -> None:
        self.velocity = self.velocity * VELOCITY_SECONDS / (time - self.time + VELOCITY_SECONDS)
        self.time, self.sightings = time, self.sightings + 1

    def see(self, time: float, body: Body, thumbnail: Thumbnail, alone: bool) -> None:
        elapsed = max(time - self.time, 1e-3)
        # A pose that fails leaps, and so does a box that is partly covered, but seldom both.
        steps = body.center - self.body.center, centers(body.box - self.body.box)
        measured = min(steps, key=lambda step: hypot(*step)) / elapsed
        weight = max(elapsed / (elapsed + VELOCITY_SECONDS), 1 / (self.sightings + 1))
        self.velocity = self.velocity + weight * (measured - self.velocity)
        self.size += weight * (body.size - self.size)
        trail = self.trail
        self.trail = union(trail + min(1, elapsed / TRAIL_SECONDS) * (body.box - trail), body.box)
        if alone:
            weight = max(min(elapsed, 0.2) / COLOUR_SECONDS, 1 / (self.sightings + 1))
            self.colours = self.colours + weight * (body.colours - self.colours)
        body.origin = self.stirred = None
        self.covered = False
        self.body, self.time, self.thumbnail = body, time, thumbnail
        self.posed, self.sightings = time, self.sightings + 1
        if body.strength >= STRONG_SCORE:
            self.vouch(thumbnail)


def match(time: float, bodies: Sequence[Body], people: Sequence[Person]) -> dict[Body, Person]:
    """Costs are negative log-likelihoods with long tails, since people fall and are covered."""
    if not bodies or not people:
        return {}
    ages, sizes = np.array([(time - p.time, p.size) for p in people]).T
    spreads = np.minimum(PLACE_SPREAD + SPREAD_PER_SECOND * ages, MAX_SPREAD)
    expected = np.array([p.body.center + p.shift(time) for p in people])
    leaps = np.square(np.array([b.center for b in bodies])[:, None] - expected).sum(-1)
    growths = np.log(np.array([b.size for b in bodies])[:, None] / sizes)
    colours = np.array([b.colours for b in bodies])[:, None] - np.array([p.colours for p in people])
    boxes = np.array([p.expected_box(time) for p in people])
    found = np.array([b.box for b in bodies])
    fits = overlaps(found, boxes)
    leaps = np.minimum(leaps, np.square(centers(found)[:, None] - centers(boxes)).sum(-1))
    costs = (
        2 * np.log1p(leaps / np.square(2 * spreads * sizes))
        + np.log(spreads / PLACE_SPREAD)
        + np.log1p(np.square(growths / SIZE_SPREAD))
        + 2
        * np.log1p(np.minimum(np.square(colours).mean(-1) / COLOUR_SPREAD**2, MAX_COLOUR_GAP**2))
        - FOLLOWED_GAIN * np.array([[b.origin is p for p in people] for b in bodies])
        - STRENGTH_GAIN * np.array([[min(b.strength - STRONG_SCORE, 0.1)] for b in bodies])
        - OVERLAP_GAIN * (fits - 0.5)
        + np.array([p.id is None for p in people])
    )
    gains = (MAX_COST - costs).clip(0)
    pairs = zip(*linear_sum_assignment(gains, maximize=True), strict=True)
    return {bodies[row]: people[column] for row, column in pairs if gains[row, column]}
