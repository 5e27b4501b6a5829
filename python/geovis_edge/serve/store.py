from geovis_edge.serve.history.store import *  # noqa: F403
