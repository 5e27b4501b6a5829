"""A camera as the API shows it."""

from functools import lru_cache
from typing import Any

import numpy as np

from geovis_edge.data.bones import bones
from geovis_edge.plots.colours import label_colours
from geovis_edge.serve.cameras.camera import Camera

_bones, _colours = lru_cache(bones), lru_cache(label_colours)


def describe(camera: Camera) -> dict[str, Any]:
    """What changes seldom."""
    view = camera.inbox.view
    return {
        "name": camera.name,
        "online": camera.online,
        "size": view and view.size,
        "joints": view and view.skeleton.joints,
        "bones": view and _bones(view.skeleton),
        "zones": camera.layout.zones,
        "in_use": _in_use(camera),
        "event_labels": [label for rule in camera.rules for label in rule.labels],
        "colours": _colours(camera.recognizer.card.person_labels),
        "has_picture": bool(camera.settings.still or camera.video),
    }


def live(camera: Camera) -> dict[str, Any]:
    """The newest frame, with the newest guess for everyone in it."""
    people, objects = [], []
    if newest := camera.newest():
        frame, update = newest
        guesses = {str(id): guess for id, guess in update.people.items()}
        people = [
            {"id": id, "keypoints": keypoints, "guess": guesses.get(str(id))}
            for id, keypoints in _rows(frame.person_ids, frame.keypoints)
        ]
        objects = [{"id": id, "box": box} for id, box in _rows(frame.object_ids, frame.boxes)]
    return {
        "online": camera.online,
        "in_use": _in_use(camera),
        "people": people,
        "objects": objects,
    }


def _in_use(camera: Camera) -> list[str]:
    return [zone for zone, used in camera.in_use.items() if used]


def _rows(ids: Any, values: Any) -> list[tuple[Any, Any]]:
    return list(zip(ids, np.asarray(values, np.float64).round(2).tolist(), strict=True))
