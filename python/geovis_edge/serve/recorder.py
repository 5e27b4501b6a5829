from geovis_edge.serve.history.recorder import *  # noqa: F403
