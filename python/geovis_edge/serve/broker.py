from geovis_edge.serve.delivery.broker import *  # noqa: F403
