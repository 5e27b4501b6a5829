"""Fitting a camera's skeleton, picture and zones to a model."""

import os
from collections.abc import Iterable, Sequence

from geovis_edge import _engine
from geovis_edge.data.joints import body_of, ways_to_find
from geovis_edge.data.skeleton import Skeleton
from geovis_edge.data.tracks import picture_size
from geovis_edge.data.zone import Zone
from geovis_edge.errors import InputError
from geovis_edge.formats.atomic import PathLike
from geovis_edge.formats.zones import read_zones
from geovis_edge.runtime.card import Features

Zones = Iterable[Zone] | PathLike | None

_ESSENTIAL = ("hand", "wrist", "shoulder")


def camera_for(
    features: Features, skeleton: Skeleton, size: Sequence[float], zones: Zones, rotate: int = 0
) -> _engine.Camera:
    """Check that the model can work from this camera, and describe it to the engine."""
    # A model is trained to do without some joints, but not without hands or most of the body.
    lacking = [joint for joint in features.joints if not ways_to_find(joint, skeleton)]
    if 2 * len(lacking) >= len(features.joints) or any(j.endswith(_ESSENTIAL) for j in lacking):
        raise InputError(
            f"the model needs the joints {', '.join(lacking)}, which cannot be derived from the"
            f" skeleton's: {', '.join(skeleton.joints)}."
        )
    if rotate not in (0, 90, 180, 270):
        raise InputError(f"rotate must be 0, 90, 180 or 270 degrees, but got {rotate!r}.")
    listed = read_zones(zones) if isinstance(zones, str | os.PathLike) else list(zones or ())
    if not all(isinstance(zone, Zone) for zone in listed):
        raise InputError(f"zones must be a zones file or a list of Zone, but got {zones!r}.")
    names = [zone.name for zone in listed]
    if len(names) > _engine.MOST_IN_FRAME:
        raise InputError(f"a camera may have {_engine.MOST_IN_FRAME} zones, but got {len(names)}.")
    if len(set(names)) < len(names):
        raise InputError(f'two zones are named "{max(names, key=names.count)}". Rename one.')
    boxes = [(zone.name, zone.box) for zone in listed]
    body = body_of(skeleton, features.joints)
    return _engine.Camera(body, *picture_size(size), boxes, int(rotate))
