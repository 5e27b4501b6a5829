from geovis_edge.serve.history.record import *  # noqa: F403
