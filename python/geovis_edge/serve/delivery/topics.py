"""A camera's retained topics, and Home Assistant's description of them."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote

import msgspec
from paho.mqtt.client import topic_matches_sub

from geovis_edge.serve.settings import Mqtt

State = tuple[str, str, str]
"""A camera, one of its zones, areas or rules, and the topic's last level."""
RESTING = {"status": "offline", "in_use": "OFF", "people": "0", "active": "OFF"}
"""By a topic's last level, what it says before it is cleared."""

_ENTITIES: dict[str, tuple[str, str, dict[str, str]]] = {
    "status": (
        "binary_sensor",
        "Online",
        {
            "device_class": "connectivity",
            "entity_category": "diagnostic",
            "payload_on": "online",
            "payload_off": "offline",
        },
    ),
    "in_use": ("binary_sensor", "{} in use", {"device_class": "occupancy"}),
    "people": ("sensor", "{} people", {"state_class": "measurement", "icon": "mdi:account-group"}),
    "active": ("binary_sensor", "{}", {}),
}


class Topics:
    def __init__(self, settings: Mqtt) -> None:
        self._prefix, self._settings = settings.topic_prefix, settings
        self.available, self.events = f"{self._prefix}/available", f"{self._prefix}/events"
        self._node = _identifier(self._prefix, self._prefix)
        self._configs = f"{settings.discovery_prefix}/+/{self._node}/+/config"

    def filters(self) -> list[str]:
        """They match every retained topic that a run with these settings can have left."""
        own = [f"{self._prefix}/+/{'+/' * (last != 'status')}{last}" for last in RESTING]
        return [*own, self._configs] if self._settings.discovery else own

    def is_own(self, topic: str) -> bool:
        return any(topic_matches_sub(own, topic) for own in self.filters())

    def family(self, topic: str) -> str:
        """What a broker that refuses this topic will refuse."""
        return self._configs if topic.endswith("/config") else topic

    def states(
        self,
        camera: str,
        online: bool,
        in_use: Mapping[str, bool],
        people: Mapping[str, int],
        active: Mapping[str, bool],
    ) -> dict[State, str]:
        return {
            (camera, "", "status"): "online" if online else "offline",
            **{(camera, zone, "in_use"): "ON" if on else "OFF" for zone, on in in_use.items()},
            **{(camera, area, "people"): str(number) for area, number in people.items()},
            **{(camera, rule, "active"): "ON" if on else "OFF" for rule, on in active.items()},
        }

    def topic(self, levels: Iterable[str]) -> str:
        return "/".join([self._prefix, *map(_level, filter(None, levels))])

    def discovery(self, camera: str, name: str, last: str) -> dict[str, str]:
        """The topic and payload that make a state a sensor of its camera's device, if wanted."""
        if not self._settings.discovery:
            return {}
        component, title, particular = _ENTITIES[last]
        topic, status = self.topic((camera, name, last)), self.topic((camera, "status"))
        id = _identifier(f"{camera}_{name}_{last}", topic)
        # With its camera away, a zone is not free: nobody knows.
        needs = [self.available] if topic == status else [self.available, status]
        config: dict[str, Any] = {
            "name": title.format(name),
            "unique_id": id,
            "state_topic": topic,
            "qos": 1,
            "availability": [{"topic": needed} for needed in needs],
            "availability_mode": "all",
            "device": {
                "identifiers": [_identifier(camera, status)],
                "name": camera,
                "manufacturer": "geovis-edge",
                "model": "Camera",
            },
            "origin": {"name": "geovis-edge"},
        }
        place = f"{self._settings.discovery_prefix}/{component}/{self._node}/{id}/config"
        return {place: msgspec.json.encode(config | particular).decode()}


def _level(name: str) -> str:
    """A name as one level of a topic, with percent escapes for what MQTT would act on."""
    return "".join(c if c.isprintable() and c not in "/+#%" else quote(c, safe="") for c in name)


def _identifier(name: str, topic: str) -> str:
    """Home Assistant allows few characters, so the topic's hash tells similar names apart."""
    readable = re.sub("[^a-zA-Z0-9-]+", "_", name)[:40]
    return f"{readable}_{hashlib.sha256(topic.encode()).hexdigest()[:12]}"
