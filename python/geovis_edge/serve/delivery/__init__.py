"""What leaves the service: messages to MQTT and the webhook, and retained states."""

from geovis_edge.serve.delivery.outbox import Delivery as Delivery
