# The service with the cuda and tensorrt back ends. Build it on the Jetson, from the repository's
# root. The defaults are for an Orin with JetPack 6.1 or 6.2; docs/jetson.md has those of JetPack 7.
ARG BASE=nvcr.io/nvidia/l4t-jetpack:r36.4.0
FROM ${BASE}

RUN apt-get update \
  && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
    g++ python3-dev python3-venv \
  && rm -rf /var/lib/apt/lists/*

# No GPU is visible while an image is built, so its architecture must be named.
ARG CUDAARCHS=87
COPY . /source
# TensorRT is among the system's packages, some of which do not load under numpy 2.
RUN python3 -m venv --system-site-packages /opt/geovis \
  && /opt/geovis/bin/pip install --no-cache-dir --upgrade pip \
  && CMAKE_ARGS=-DGEOVIS_CUDA=ON /opt/geovis/bin/pip install --no-cache-dir \
    "/source[serve,video,onnxruntime]" "numpy<2" \
  && /opt/geovis/bin/pip show tensorrt

RUN useradd --create-home --home-dir /data geovis
USER geovis
ENV PATH="/opt/geovis/bin:$PATH"
# The first start with TensorRT builds an engine, which it then keeps under /data.
HEALTHCHECK --start-period=15m \
  CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8970/healthz')"]
CMD ["geovis", "serve", "/config/site.toml"]
