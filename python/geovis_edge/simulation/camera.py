"""A pinhole camera. The world is in metres, with y up and the floor at y = 0."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from geovis_edge.simulation.keyframes import Array

BOX_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))


@dataclass(frozen=True)
class Camera:
    """Stands at `position` and looks at `aim`."""

    position: Array
    aim: Array
    view: float
    """The horizontal field of view, in degrees."""
    size: tuple[int, int]
    roll: float = 0.0
    """Radians."""

    def project(self, points: Array) -> Array:
        """(..., 3) points to (..., 2) pixels; NaN for those not in front of the lens."""
        ahead = (self.aim - self.position) / np.linalg.norm(self.aim - self.position)
        right = np.cross(ahead, (np.sin(self.roll), np.cos(self.roll), 0.0))
        right /= np.linalg.norm(right)
        seen = (points - self.position) @ np.array([right, np.cross(ahead, right), ahead]).T
        depth = np.where(seen[..., 2:] > 0.2, seen[..., 2:], np.nan)
        focal = self.size[0] / 2 / np.tan(np.radians(self.view) / 2)
        pixels: Array = seen[..., :2] * (focal / depth) + np.divide(self.size, 2)
        return pixels

    def box_around(self, points: Array) -> Array:
        """(..., points, 3) to the (..., 4) pixel boxes that hold them."""
        pixels = self.project(points)
        return np.concatenate([pixels.min(axis=-2), pixels.max(axis=-2)], axis=-1)
