from geovis_edge.serve.history.spreadsheet import *  # noqa: F403
