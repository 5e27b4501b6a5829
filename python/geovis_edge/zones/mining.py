"""From the dwells of hands to zones: a heat map picks the hot cells, and DBSCAN groups them.

Lengths are in the torso lengths of the people at each place, so near and far machines are
treated alike.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from geovis_edge.data.tracks import Tracks
from geovis_edge.data.zone import Zone
from geovis_edge.errors import InputError, needs_extra
from geovis_edge.zones.dwells import Array, Dwells, find_dwells

with needs_extra("zones"):
    from scipy.sparse import csr_matrix
    from sklearn.cluster import DBSCAN
    from sklearn.neighbors import KDTree

_CELL, _BLUR = 0.1, 0.17
_UPRIGHT = 0.5  # Height counts half: machines stand side by side, but their controls are stacked.
_PEAK_RADIUS, _PEAK_SHARE = 0.8, 0.4  # A hot cell has this share of the most heat so near to it.
_REACH_SHARE = 0.15  # Of the raised hands in a hot cell. In a queue, nearly all hold something.
_LINK = 0.2
_MARGIN = 0.25
_PAUSE = 3.0  # Seconds without a hand, after which the next one is a new touch.


@dataclass(frozen=True)
class MinedZone:
    zone: Zone
    seconds: float
    """For which reaching hands rested in it."""
    touches: int
    """How many separate times they did."""


@dataclass(frozen=True)
class Mining:
    """The zones of one camera, from left to right, and the evidence for them."""

    found: list[MinedZone]
    size: tuple[int, int]
    places: Array
    """(dwells, 2): where reaching hands rested, in fractions of the frame."""
    weights: Array
    """(dwells,): what each adds to the heat map."""
    why_none: str = ""
    """If no zone was found: the reason, and what would help."""

    @property
    def zones(self) -> list[Zone]:
        return [found.zone for found in self.found]


def mine_zones(
    *recordings: Tracks, min_heat: float = 0.08, min_seconds: float = 5.0, min_touches: int = 3
) -> Mining:
    """Find the surfaces that people reach for and dwell on, in recordings of one fixed camera.

    A zone needs `min_heat` of the hottest place's heat, and `min_seconds` of resting hands from
    `min_touches` separate touches.
    """
    if not recordings:
        raise InputError("expected at least one recording to find zones in.")
    if not (0 <= min_heat <= 1 and min_seconds >= 0 and min_touches >= 0):
        raise InputError(
            "expected min_heat from 0 to 1, and min_seconds and min_touches of 0 or more,"
            f" but got {min_heat}, {min_seconds} and {min_touches}."
        )
    size = recordings[0].size
    for tracks in recordings:
        if tracks.size != size:
            raise InputError(
                f"{tracks.source}: expected the {size[0]}x{size[1]} picture of"
                f" {recordings[0].source}, but got {tracks.size[0]}x{tracks.size[1]}."
                " Find each camera's zones on their own."
            )
    dwells = _in_sequence([find_dwells(tracks) for tracks in recordings])
    dwells = dwells[(np.abs(dwells["place"] / size - 0.5) < 0.5).all(axis=1)]
    reaches = dwells[dwells["reach"]]
    groups = _groups(dwells, min_heat)
    kept = sorted(
        (_box(group, size), seconds, touches)
        for group in groups
        if (seconds := float(group["seconds"].sum())) >= min_seconds
        and (touches := _touches(group)) >= min_touches
    )
    found = [
        MinedZone(Zone(f"zone{number}", box), seconds, touches)
        for number, (box, seconds, touches) in enumerate(kept, 1)
    ]
    places, weights = reaches["place"] / size, reaches["weight"].astype(np.float64)
    return Mining(found, size, places, weights, "" if found else _why_none(dwells, groups, size))


def _groups(dwells: Dwells, min_heat: float) -> list[Dwells]:
    """The reaches of each cluster."""
    reaches = dwells[dwells["reach"]]
    if not len(reaches):
        return []
    clusters = _cluster(dwells, min_heat)[dwells["reach"]]
    return [reaches[clusters == cluster] for cluster in range(clusters.max() + 1)]


def _why_none(dwells: Dwells, groups: list[Dwells], size: tuple[int, int]) -> str:
    if groups:
        best = max(groups, key=len)
        return (
            f"the most used place has only {best['seconds'].sum():.1f} s from {_touches(best)}"
            " touches. Record for longer, or lower --min-seconds and --min-touches."
        )
    if not len(dwells):
        return (
            "no tracked person stood still with a raised hand in sight. The tracks need ids,"
            " hands, and at least one frame a second."
        )
    rested, reached = dwells["seconds"].sum(), dwells["seconds"][dwells["reach"]].sum()
    if reached >= _REACH_SHARE * rested:
        return (
            f"hands reached out for {reached:.1f} s, but not often to one place. Record for longer."
        )
    return (
        f"raised hands rested for {rested:.0f} s, but reached out from the body for only"
        f" {reached:.0f} s. When people face the camera, a hand on a table looks like one that"
        " holds a phone, and no threshold changes that. Write the zone into the file, or draw it."
        f" The hands rested in the box {[round(side, 2) for side in _box(dwells, size)]}."
    )


def _in_sequence(recordings: list[Dwells]) -> Dwells:
    """Join recordings, whose clocks may each start at 0."""
    now = 0.0
    for dwells in recordings:
        if len(dwells):
            dwells["time"] += now - dwells["time"].min()
            now = dwells["time"].max() + 2 * _PAUSE
    return np.concatenate(recordings)


def _cluster(dwells: Dwells, min_heat: float) -> NDArray[np.intp]:
    """Each dwell's cluster, or -1."""
    # Cells double in size with the bodies, so that each has a bounded number of neighbours.
    level = np.round(np.log2(np.maximum(dwells["torso"], 1)))
    column, row = (dwells["place"] // (_CELL * 2**level)[:, None]).astype(np.int64).T
    _, cells = np.unique(level.astype(np.int64) << 48 | column << 24 | row, return_inverse=True)
    seconds = np.bincount(cells, dwells["weight"])
    reached = np.bincount(cells, dwells["weight"] * dwells["reach"])
    x, y, torso = (
        np.bincount(cells, dwells["weight"] * values) / seconds
        for values in (*dwells["place"].T, dwells["torso"])
    )
    centres, used = np.column_stack([x, _UPRIGHT * y]), np.flatnonzero(reached)

    near, gaps = KDTree(centres).query_radius(centres[used], _PEAK_RADIUS * torso[used], True)
    offsets = np.cumsum([0, *map(len, near)])
    near, gaps = np.concatenate(near), np.concatenate(gaps)
    gaps /= np.repeat(torso[used], np.diff(offsets))
    shape = (len(used), len(centres))
    blur = csr_matrix((np.exp(-0.5 * (gaps / _BLUR) ** 2), near, offsets), shape)
    heat = np.zeros(len(centres))
    heat[used] = blur @ reached
    peaks = np.maximum.reduceat(heat[near], offsets[:-1])
    hot = (heat[used] >= _PEAK_SHARE * peaks) & (heat[used] >= _REACH_SHARE * (blur @ seconds))
    # Given days, chance alone would fill any fixed quota.
    hot &= peaks >= min_heat * peaks.max()

    clusters = np.full(len(centres), -1)
    if hot.any():
        distances = csr_matrix((gaps, near, offsets), shape)[hot][:, used[hot]]
        scan = DBSCAN(eps=_LINK, min_samples=2, metric="precomputed")
        clusters[used[hot]] = scan.fit_predict(distances, sample_weight=reached[used[hot]])
    return clusters[cells]


def _touches(dwells: Dwells) -> int:
    return 1 + int((np.diff(np.sort(dwells["time"])) > _PAUSE).sum())


def _box(dwells: Dwells, size: tuple[int, int]) -> tuple[float, float, float, float]:
    low, high = np.percentile(dwells["place"], (3, 97), axis=0)
    margin = _MARGIN * max(float(np.median(dwells["torso"])), 1)
    corners = np.clip(np.array([low - margin, high + margin]) / size, 0, 1)
    x1, y1, x2, y2 = corners.round(5).ravel().tolist()
    return x1, y1, x2, y2
