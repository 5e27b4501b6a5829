from geovis_edge.serve.delivery.webhook import *  # noqa: F403
