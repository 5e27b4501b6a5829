"""From labels and places to events: one machine for recordings, streams and the service."""

from geovis_edge.data.event import Event
from geovis_edge.runtime.events.machine import Events

__all__ = ["Event", "Events"]
