# The service on the CPU. Build it from the repository's root.
FROM python:3.12-bookworm AS build
COPY . /source
RUN python -m venv /opt/geovis && /opt/geovis/bin/pip install --no-cache-dir "/source[serve,video]"

FROM python:3.12-slim-bookworm
COPY --from=build /opt/geovis /opt/geovis
RUN useradd --create-home --home-dir /data geovis
USER geovis
ENV PATH="/opt/geovis/bin:$PATH"
HEALTHCHECK CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8970/healthz')"]
CMD ["geovis", "serve", "/config/site.toml"]
