from geovis_edge.serve.history.store import Store  # noqa: F401
