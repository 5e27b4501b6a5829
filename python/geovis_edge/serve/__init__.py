"""The unattended service that turns cameras into events."""

from geovis_edge.errors import needs_extra

with needs_extra("serve"):
    from geovis_edge.serve.demo import demo_site
    from geovis_edge.serve.service import Service, serve
    from geovis_edge.serve.site_file import read_site

__all__ = ["Service", "demo_site", "read_site", "serve"]
