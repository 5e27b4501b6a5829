"""A camera as the API shows it."""

from functools import lru_cache
from typing import Any

import numpy as np

from geovis_edge.data.bones import bones
from geovis_edge.plots.colours import label_colours
from geovis_edge.serve.cameras.camera import Camera

_SLOW = 1.5
_bones, _colours = lru_cache(bones), lru_cache(label_colours)


def condition(camera: Camera) -> dict[str, Any]:
    """Whether it needs attention. Small, since the page asks for every camera's each second."""
    reason, hints = camera.offline_reason, camera.hints
    if camera.slowed > _SLOW:
        hints = [*hints, f"The box is busy, and sees 1 in {camera.slowed:.1f} of its frames."]
    # A rule that is just a label's name tells of everyday use.
    alerts = [r.name for r in camera.rules if camera.holding.get(r.name) and r.label != r.name]
    return {
        "name": camera.name,
        "online": camera.online,
        "offline": reason and {"reason": reason, "since": camera.offline_since},
        "hints": hints,
        "alerts": alerts,
    }


def status(camera: Camera) -> dict[str, Any]:
    view = camera.inbox.view
    labels = dict.fromkeys(label for rule in camera.rules for label in rule.labels)
    more = {"joints": view and view.skeleton.joints, "event_labels": list(labels)}
    return condition(camera) | _setting(camera) | more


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
    return _setting(camera) | {"people": people, "objects": objects}


def _setting(camera: Camera) -> dict[str, Any]:
    """All that it takes to draw a frame, and what holds at present."""
    view = camera.inbox.view
    return {
        "name": camera.name,
        "online": camera.online,
        "size": view and view.size,
        "bones": view and _bones(view.skeleton),
        "colours": _colours(camera.recognizer.card.person_labels),
        "has_picture": bool(camera.settings.still or camera.video),
        "zones": camera.layout.zones,
        "areas": camera.layout.areas,
        "rules": camera.rules,
        "in_use": [zone for zone, is_used in camera.in_use.items() if is_used],
        "crowds": camera.people,
        "holding": [rule for rule, holds in camera.holding.items() if holds],
    }


def _rows(ids: Any, values: Any) -> list[tuple[Any, Any]]:
    return list(zip(ids, np.asarray(values, np.float64).round(2).tolist(), strict=True))
