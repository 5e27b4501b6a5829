"""From frames to events: each camera, its source, and the models that step them."""
