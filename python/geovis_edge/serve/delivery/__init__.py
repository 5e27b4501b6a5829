"""What leaves the service: messages to MQTT and the webhook, and retained states."""
